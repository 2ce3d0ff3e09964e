"""What can be learnt from a model but not from a file of translations. Imports no torch, since reports need none."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..metrics.significance import Scores

if TYPE_CHECKING:
    from ...translation.translator import AttentionMap


class Probe(NamedTuple):
    """The outcome of one test of whether pictures matter.

    Args:
        title: What was done to the source.
        lines: How many sentences took part.
        scores: By condition: right, shuffled and absent pictures.
    """

    title: str
    lines: int
    scores: Scores


class LostWords(NamedTuple):
    """What one translation lacks, by the model's own check.

    Args:
        missing: The source's words that it does not render.
        unknown: The source's words that the model never learned.
    """

    missing: list[str]
    unknown: list[str]


@dataclass
class ModelFindings:
    """All that was found out about one model.

    Args:
        translations: Of the test set, with the right pictures.
        settings: How they were made: the model, direction, beams, device and precision.
        probes: By name.
        attention_maps: By line.
        training_log: The rows of its `training_log.json`.
        lost_words: For each line.
    """

    translations: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)
    attention_maps: dict[int, "AttentionMap"] = field(default_factory=dict)
    training_log: list[dict[str, Any]] = field(default_factory=list)
    lost_words: list[LostWords] = field(default_factory=list)

    @property
    def conditions(self) -> str:
        """How the translations were made, in one line."""
        return ", ".join(f"{name} {value}" for name, value in self.settings.items() if name != "model")
