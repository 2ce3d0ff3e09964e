"""All that an evaluation found: what the terminal, the JSON file and the report each show."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .buckets import Buckets, bucket_systems
from .evaluation_set import EvaluationSet
from .protocols import Protocol
from .significance import Scores
from .tables import format_scores, format_signatures, scores_to_json

if TYPE_CHECKING:
    from ..translation.translator import Look


class Probe(NamedTuple):
    title: str
    lines: int
    scores: Scores  # by condition: right, shuffled and absent pictures


@dataclass
class ModelFindings:
    """What can be learnt from a model but not from a file of translations."""

    translations: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)
    looks: dict[int, "Look"] = field(default_factory=dict)  # by line
    training_log: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Results:
    data: EvaluationSet
    protocol: Protocol
    translations: dict[str, list[str]]  # by system
    scores: Scores
    models: dict[str, ModelFindings] = field(default_factory=dict)

    @cached_property
    def buckets(self) -> dict[str, Buckets]:
        return bucket_systems(self.translations, self.data.references, self.protocol)

    def to_text(self) -> str:
        probes = [
            f"{system}: {probe.title} ({probe.lines} lines)\n{format_scores(probe.scores, 'Picture')}"
            for system, model in self.models.items()
            for probe in model.probes.values()
        ]
        return "\n\n".join([format_scores(self.scores), *probes, format_signatures(self.scores)])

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
        return {
            "buckets": {name: buckets._asdict() for name, buckets in self.buckets.items()},
            "models": {
                system: {
                    **model.settings,
                    "probes": {
                        name: {"lines": probe.lines, **scores_to_json(probe.scores)}
                        for name, probe in model.probes.items()
                    },
                }
                for system, model in self.models.items()
            },
        }
