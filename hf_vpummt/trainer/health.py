"""The ways in which a run collapses, and the record of a check for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

COLLAPSED_SHARE = 0.5
FAULTS = {
    "copied": "copy their source. Nothing ties the languages together: use a word_by_word stage, and pictures",
    "wrong_language": "are in the wrong language. Check that each file holds one language only",
    "empty": "are empty. The run was too short, or the learning rate too high",
    "repeated": "repeat themselves. The run was too short, or the learning rate too high",
    "generic": "are shared by several sources. The model ignores its input: train for longer, or with more pictures",
}
CONTENT = "lost", "invented"  # shares of content words
AVERAGED = "round_trip", "faithful_round_trip", *CONTENT, "chrf", "loss"  # over the directions


@dataclass
class DirectionCheckup:
    """How one direction fares.

    Args:
        name: Such as "en-ug".
        scores: By name: those of `AVERAGED`, "length_ratio", and the share of outputs with each of `FAULTS`.
        samples: Some sources, each with its translation.
    """

    name: str
    scores: dict[str, float]
    samples: list[tuple[str, str]]


@dataclass
class Checkup:
    """How a model fares.

    Args:
        directions: One for each direction that had sentences.
        extra: What the user's `compute_metrics` gave.
    """

    directions: list[DirectionCheckup]
    extra: dict[str, float] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, float]:
        """Every figure, under its name in the log."""
        metrics = {f"{way.name}/{name}": value for way in self.directions for name, value in way.scores.items()}
        for name in AVERAGED:
            if values := [way.scores[name] for way in self.directions if name in way.scores]:
                metrics[name] = fmean(values)
        return metrics | self.extra

    @property
    def warnings(self) -> list[str]:
        """One for each fault that has taken over a direction."""
        return [
            f"{way.name} has collapsed: {way.scores[name]:.0%} of its translations {cause}."
            for way in self.directions
            for name, cause in FAULTS.items()
            if way.scores[name] >= COLLAPSED_SHARE
        ]


def find_faults(
    sources: Sequence[list[int]], outputs: Sequence[list[int]], is_foreign: Sequence[bool]
) -> dict[str, list[bool]]:
    """For each of `FAULTS`, which outputs have it.

    Args:
        sources: Each sentence's tokens.
        outputs: Each translation's.
        is_foreign: For each token, whether it belongs to the source language.
    """
    pairs = {(tuple(source), tuple(output)) for source, output in zip(sources, outputs, strict=True)}
    sources_of = Counter(output for _, output in pairs)
    return {
        "copied": [
            sum(token in source for token in output) > 0.8 * len(output)
            for source, output in zip(sources, outputs, strict=True)
        ],
        "wrong_language": [sum(is_foreign[token] for token in output) > 0.5 * len(output) for output in outputs],
        "empty": [not output for output in outputs],
        "repeated": [_commonest_trigram(output) >= 3 for output in outputs],
        "generic": [bool(output) and sources_of[tuple(output)] >= 3 for output in outputs],
    }


def _commonest_trigram(tokens: list[int]) -> int:
    return max(Counter(zip(tokens, tokens[1:], tokens[2:], strict=False)).values(), default=0)
