"""A card's metadata, in the form that the Hub accepts."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

from huggingface_hub import EvalResult
from huggingface_hub.errors import HFValidationError
from huggingface_hub.repocard_data import eval_results_to_model_index
from huggingface_hub.utils import validate_repo_id

LICENSE_KEYS = ("license", "license_name", "license_link")
DATASET_TYPE = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*", re.ASCII | re.IGNORECASE)

Metadata = dict[str, Any]


def is_hub_id(name: Any) -> bool:
    """Whether the Hub takes this as a repository's id.

    Args:
        name: Any value.
    """
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return name is not None and name.isascii()


def license_of(metadata: Mapping[str, Any]) -> Metadata:
    """The keys that state a licence. They make sense only together.

    Args:
        metadata: Of a card, or an ancestor's record.
    """
    return {key: metadata[key] for key in LICENSE_KEYS if metadata.get(key)}


def with_license(metadata: Metadata, terms: Metadata) -> Metadata:
    """Put one licence wholly in place of another.

    Args:
        metadata: Of a card.
        terms: From `license_of`. If it is empty, the card keeps its own.
    """
    if not terms:
        return dict(metadata)
    return {key: value for key, value in metadata.items() if key in terms or key not in LICENSE_KEYS} | terms


def as_list(value: Any) -> list:
    """The Hub takes a single value wherever it takes a list.

    Args:
        value: A list, one item, or None.
    """
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def score(
    direction: str, dataset: str, metric: str, value: float, split: str | None = None, signature: str | None = None
) -> EvalResult:
    """One figure for the `model-index`.

    Args:
        direction: Such as "en-ug".
        dataset: The test set's Hub id, or any name for it.
        metric: Such as "bleu".
        value: The score.
        split: Such as "validation".
        signature: The metric's settings.
    """
    return EvalResult(
        task_type="translation",
        dataset_type=_dataset_type(dataset),
        dataset_name=dataset,
        dataset_config=direction,
        dataset_split=split,
        metric_type=metric,
        metric_value=round(value, 1),
        metric_config=signature,
    )


def with_scores(metadata: Metadata, name: str, scores: Sequence[EvalResult]) -> Metadata:
    """Add scores, in place of any for the same test set and direction.

    Args:
        metadata: Of a card.
        name: The model's, if the card has no `model-index` yet.
        scores: From `score`.
    """
    if not scores:
        return metadata
    first, *others = metadata.get("model-index") or [{"name": name}]
    results = list(first.get("results", []))
    for dataset in dict.fromkeys(found.dataset_name for found in scores):  # Two names may share a type.
        [added] = eval_results_to_model_index(name, [found for found in scores if found.dataset_name == dataset])
        datasets = [result["dataset"] for result in added["results"]]
        results = [result for result in results if result.get("dataset") not in datasets] + added["results"]
    return metadata | {"model-index": [first | {"results": results}, *others]}


def acceptable(metadata: Metadata) -> Metadata:
    """Mend what the Hub would refuse in the fields that this package, in any version, writes.

    Args:
        metadata: Of a card.
    """
    metadata = copy.deepcopy(metadata)
    metadata |= _languages(metadata)
    base_models = as_list(metadata.get("base_model"))
    if not all(map(is_hub_id, base_models)):
        metadata["base_model"] = list(filter(is_hub_id, base_models))
    for model in as_list(metadata.get("model-index")):
        for result in model.get("results", []):
            if "type" in result.get("dataset", {}):
                result["dataset"]["type"] = _dataset_type(str(result["dataset"]["type"]))
    return {key: value for key, value in metadata.items() if value not in (None, [])}


def _languages(metadata: Metadata) -> Metadata:
    """`language` takes bare ISO 639 codes. One with a script or a region belongs in `language_bcp47`."""
    codes = []
    tags = as_list(metadata.get("language_bcp47"))
    for language in as_list(metadata.get("language")):
        tag = "no" if language is False else str(language)  # YAML 1.1 reads Norwegian as false.
        match = LANGUAGE_TAG.fullmatch(tag)
        codes.append(match[1].lower() if match else tag)
        if match and match[1] != tag:
            tags.append(tag.replace("_", "-"))
    return {"language": list(dict.fromkeys(codes)), "language_bcp47": list(dict.fromkeys(tags))}


def _dataset_type(name: str) -> str:
    if DATASET_TYPE.fullmatch(name):
        return name
    return "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "test-set"
