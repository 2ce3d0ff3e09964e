"""All that an evaluation found: what the terminal, the JSON file and the report each show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..evaluation_set import EvaluationSet
from ..metrics import build_metric
from ..metrics.protocols import Protocol
from ..metrics.significance import Measure, Scores
from ..probes.findings import ModelFindings, Probe
from ..scores import Scorer
from ..tables import format_scores, format_signatures, scores_to_json
from .buckets import Buckets, bucket_systems
from .sentences import score_sentences


class Inputs(NamedTuple):
    """Where a test set was read from. A report shows only the last part of each path.

    Args:
        source: The sentences' file or folder, if there was one.
        references: Their translations'.
        limit: How many of the first lines were asked for, if not all.
    """

    source: Path | None = None
    references: Sequence[Path] = ()
    limit: int | None = None


@dataclass
class Results:
    """The outcome of `vpummt score` or `vpummt evaluate`.

    Args:
        data: The test set.
        protocol: How it was cut into words.
        translations: Each system's, by its name.
        scores: By system, then by metric.
        models: What else is known of the systems that are models.
        inputs: Where the test set is from.
        measures: What each metric counted in each sentence.
    """

    data: EvaluationSet
    protocol: Protocol
    translations: dict[str, list[str]]
    scores: Scores
    models: dict[str, ModelFindings] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=Inputs)
    measures: dict[str, Measure] = field(default_factory=dict)

    @classmethod
    def from_scoring(
        cls,
        scorer: Scorer,
        data: EvaluationSet,
        inputs: Inputs,
        translations: dict[str, list[str]],
        models: dict[str, ModelFindings] | None = None,
    ) -> Self:
        """Score the systems.

        Args:
            scorer: The metrics.
            data: The test set.
            inputs: Where it is from.
            translations: Each system's, by its name.
            models: What else is known of the systems that are models.
        """
        measures = scorer.measure(translations, data.references)
        return cls(data, scorer.protocol, translations, scorer.summarise(measures), models or {}, inputs, measures)

    @property
    def src_lang(self) -> str | None:
        """The source's language. Files of translations do not tell it."""
        return next((model.settings.get("from") for model in self.models.values()), None)

    @property
    def tgt_lang(self) -> str:
        """The translations' language, with any script or region that a model's code has."""
        return next(
            (model.settings["to"] for model in self.models.values() if "to" in model.settings), self.protocol.lang
        )

    def sentence_scores(self, system: str, metric: str) -> list[float | None]:
        """Each sentence's score.

        Args:
            system: Its name.
            metric: Any that the language has. One that was not asked for is counted now.
        """
        if measure := self.measures.get(metric):
            return score_sentences(metric, measure.score, measure.statistics[system])
        built = build_metric(metric, self.protocol)
        return score_sentences(metric, built.score, built.statistics(self.translations[system], self.data.references))

    @cached_property
    def buckets(self) -> dict[str, Buckets]:
        """The sentences, grouped in each way."""
        return bucket_systems(self.translations, self.data.references, self.protocol)

    def to_text(self) -> str:
        """The tables for a terminal."""
        parts = [format_scores(self.scores)]
        for system, model in self.models.items():
            for probe in model.probes.values():
                parts.append(f"{system}: {probe.title} ({probe.lines} lines)\n{format_scores(probe.scores, 'Picture')}")
        parts.append(format_signatures(self.scores))
        if self.models:
            parts.append("\n".join(f"{system}: {model.conditions}" for system, model in self.models.items()))
        parts += [f"{system}: {model.verdict.sentence}" for system, model in self.models.items() if model.verdict]
        return "\n\n".join(parts)

    def to_json(self) -> dict[str, Any]:
        """The first system's scores are also at the top level, under the metrics' names."""
        return {
            **{metric: score.value for metric, score in next(iter(self.scores.values())).items()},
            "lines": len(self.data),
            "lang": self.protocol.lang,
            "protocol": self.protocol.name,
            "systems": scores_to_json(self.scores),
            "sentences": {system: self._sentences_to_json(system) for system in self.translations},
        }

    def analysis_to_json(self) -> dict[str, Any]:
        """The buckets, and each model's settings, probes and verdict on its pictures."""
        models = {}
        for system, model in self.models.items():
            probes = {name: _probe_to_json(probe) for name, probe in model.probes.items()}
            verdict = model.verdict._asdict() if model.verdict else None
            models[system] = model.settings | {"probes": probes, "picture": verdict}
        return {"buckets": {name: buckets._asdict() for name, buckets in self.buckets.items()}, "models": models}

    def _sentences_to_json(self, system: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{"line": line + 1} for line in range(len(self.data))]
        for metric in self.scores[system]:
            for row, score in zip(rows, self.sentence_scores(system, metric), strict=True):
                row[metric] = score
        if system in self.models:
            for row, lost in zip(rows, self.models[system].lost_words, strict=False):
                row |= lost._asdict()
        return rows


def _probe_to_json(probe: Probe) -> dict[str, Any]:
    words = {"words": [word._asdict() for word in probe.words]} if probe.words else {}
    return {"lines": probe.lines, **scores_to_json(probe.scores), **words}
