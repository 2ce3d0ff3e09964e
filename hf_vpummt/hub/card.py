"""A model card from what a model's config records."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..configuration_vpummt import VPUMMTConfig

TEMPLATE = Path(__file__).with_name("card.md.jinja")


def build_card(config: VPUMMTConfig, name: str = "path/to/this/folder") -> ModelCard:
    summary = config.training_summary or {}
    scores = [
        _result(direction, f"held-out captions ({direction})", metric, value, "validation")
        for key, value in summary.get("metrics", {}).items()
        for direction, _, metric in [key.partition("/")]
        if metric == "round_trip"
    ]
    is_unsupervised = all(
        summary.get(kind) == 0 for kind in ("parallel_pairs", "comparable_pairs", "word_list_entries")
    )
    tags = ["multimodal-translation", "vpummt"] + ["unsupervised"] * is_unsupervised
    data = ModelCardData(
        language=list(config.languages), library_name="transformers", pipeline_tag="translation", tags=tags
    )
    backbones = {
        spec.backbone for spec in config.feature_specs if spec.backbone and not Path(spec.backbone).is_absolute()
    }
    card = ModelCard.from_template(
        data, str(TEMPLATE), config=config, summary=summary, name=name, backbones=sorted(backbones)
    )
    return with_scores(card, "-".join(["vpummt", *config.languages]), scores)


def with_scores(card: ModelCard, name: str, scores: Sequence[EvalResult]) -> ModelCard:
    if scores:
        card.data["model_name"] = name.split("/")[-1]
        card.data["eval_results"] = [*(card.data.get("eval_results") or []), *scores]
    return card


def scores_of(results: Mapping[str, Any], dataset: str) -> list[EvalResult]:
    """Of the first model in the results.json of `vpummt evaluate`."""
    name, model = next(iter(results["models"].items()))
    direction = f"{model['from']}-{model['to']}"
    return [
        _result(direction, dataset, metric, score["value"], signature=score["signature"])
        for metric, score in results["systems"][name].items()
    ]


def _result(
    direction: str, dataset: str, metric: str, value: float, split: str | None = None, signature: str | None = None
) -> EvalResult:
    return EvalResult(
        task_type="translation",
        dataset_type=dataset,
        dataset_name=dataset,
        dataset_config=direction,
        dataset_split=split,
        metric_type=metric,
        metric_value=round(value, 1),
        metric_config=signature,
    )
