"""What can be learnt from a model but not from a file of translations. Imports no torch, since reports need none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..metrics.significance import Scores

if TYPE_CHECKING:
    from ...translation.picture_use import SuppliedWord


class WordRecovery(NamedTuple):
    """How one masked word fared.

    Args:
        word: Of the source.
        translation: The stem that should come back.
        masked: How often it was masked.
        recovered: How often it came back, by condition.
    """

    word: str
    translation: str
    masked: int
    recovered: dict[str, int]


class Probe(NamedTuple):
    """The outcome of one test of whether pictures matter.

    Args:
        title: What was done to the source.
        lines: How many sentences took part.
        scores: By condition: right, shuffled and absent pictures.
        words: The masked words, if their return was counted.
    """

    title: str
    lines: int
    scores: Scores
    words: Sequence[WordRecovery] = ()


class Verdict(NamedTuple):
    """Whether the picture helped.

    Args:
        sentence: The answer, with its figures.
        helped: Whether it did with whole sentences or with masked words. None if that was not tested.
        effects: For each of those two, "helped", "harmed", "unclear" or "untested".
    """

    sentence: str
    helped: bool | None = None
    effects: Mapping[str, str] = {}


class LostWords(NamedTuple):
    """What one translation lacks, by the model's own check.

    Args:
        missing: The source's words that it does not render.
        unknown: The source's words that the model never learned.
    """

    missing: list[str]
    unknown: list[str]


class Supply(NamedTuple):
    """A source for which the picture supplied words.

    Args:
        source: As it was translated, with any mask.
        translation: What the model wrote.
        words: Those that the picture supplied.
    """

    source: str
    translation: str
    words: list["SuppliedWord"]


@dataclass
class ModelFindings:
    """All that was found out about one model.

    Args:
        translations: Of the test set, with the right pictures.
        settings: How they were made: the model, direction, beams, device and precision.
        probes: By name.
        supplied: By line, what the picture supplied.
        training_log: The rows of its `training_log.json`.
        lost_words: For each line.
        verdict: Whether the picture helped, if pictures were given and probed.
    """

    translations: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)
    supplied: dict[int, Supply] = field(default_factory=dict)
    training_log: list[dict[str, Any]] = field(default_factory=list)
    lost_words: list[LostWords] = field(default_factory=list)
    verdict: Verdict | None = None

    @property
    def conditions(self) -> str:
        """How the translations were made, in one line."""
        return ", ".join(f"{name} {value}" for name, value in self.settings.items() if name != "model")
