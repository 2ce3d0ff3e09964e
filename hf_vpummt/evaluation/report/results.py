"""All that an evaluation found: what the terminal, the JSON file and the report each show."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..evaluation_set import EvaluationSet
from ..metrics.protocols import Protocol
from ..metrics.significance import Scores
from ..probes.findings import ModelFindings
from ..tables import format_scores, format_signatures, scores_to_json
from .buckets import Buckets, bucket_systems


@dataclass
class Results:
    """The outcome of `vpummt score` or `vpummt evaluate`.

    Args:
        data: The test set.
        protocol: How it was cut into words.
        translations: Each system's, by its name.
        scores: By system, then by metric.
        models: What else is known of the systems that are models.
    """

    data: EvaluationSet
    protocol: Protocol
    translations: dict[str, list[str]]
    scores: Scores
    models: dict[str, ModelFindings] = field(default_factory=dict)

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
        return "\n\n".join(parts)

    def to_json(self) -> dict[str, Any]:
        """The first system's scores are also at the top level, under the metrics' names."""
        return {
            **{metric: score.value for metric, score in next(iter(self.scores.values())).items()},
            "lines": len(self.data),
            "lang": self.protocol.lang,
            "protocol": self.protocol.name,
            "systems": scores_to_json(self.scores),
        }

    def analysis_to_json(self) -> dict[str, Any]:
        """The buckets, and each model's settings and probes."""
        models = {}
        for system, model in self.models.items():
            probes = {
                name: {"lines": probe.lines, **scores_to_json(probe.scores)} for name, probe in model.probes.items()
            }
            models[system] = model.settings | {"probes": probes}
        return {"buckets": {name: buckets._asdict() for name, buckets in self.buckets.items()}, "models": models}
