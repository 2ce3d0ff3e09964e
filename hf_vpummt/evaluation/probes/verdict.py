"""Whether the picture helped, in one sentence."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..metrics.significance import Score
from ..tables import format_p_value
from .findings import Probe, Verdict

LEVEL = 0.05
FEWEST_LINES = 20  # With fewer, a bootstrap finds differences that are not there.
FEWEST_RESAMPLES = 100

Effect = Literal["helped", "harmed", "unclear", "untested"]

_PHRASES = {
    "helped": "helped with",
    "harmed": "did harm to",
    "unclear": "did not clearly help with",
    "untested": "was not tested for significance on",
}


class _Question(NamedTuple):
    probe: str
    metric: str
    subject: str
    measure: str
    number: str  # how to write a score


_QUESTIONS = {
    "whole_sentences": _Question("pictures", "chrf", "whole sentences", "chrF", "{:.1f}"),
    "masked_words": _Question("recovered", "recovered", "masked words", "recovered", "{:.0f}%"),
}


def judge_pictures(probes: Mapping[str, Probe], resamples: int) -> Verdict:
    """The picture helped where the right one beats both a shuffled one and none, each by a paired test.

    Args:
        probes: One model's, by name. They must include that of whole sources, with chrF.
        resamples: How many their tests drew.
    """
    effects: dict[str, str] = {}
    clauses = []
    for name, question in _QUESTIONS.items():
        if probe := probes.get(question.probe):
            can_tell = probe.lines >= FEWEST_LINES and resamples >= FEWEST_RESAMPLES
            effects[name] = _effect(probe, question.metric) if can_tell else "untested"
            clauses.append(f"{_PHRASES[effects[name]]} {question.subject} ({_figures(probe, question, can_tell)})")
    sentence = f"The picture {', and '.join(clauses)}"
    if "untested" in effects.values():
        sentence += f": a test needs {FEWEST_LINES} pictured lines and {FEWEST_RESAMPLES} resamples"
    is_untested = set(effects.values()) == {"untested"}
    return Verdict(f"{sentence}.", None if is_untested else "helped" in effects.values(), effects)


def _effect(probe: Probe, metric: str) -> Effect:
    right, shuffled, absent = (probe.scores[condition][metric] for condition in ("right", "shuffled", "absent"))
    if _differs(absent) and right.value < absent.value:
        return "harmed"
    if _differs(absent) and _differs(shuffled) and right.value > shuffled.value:
        return "helped"
    return "unclear"


def _differs(score: Score) -> bool:
    return score.p_value is not None and score.p_value < LEVEL


def _figures(probe: Probe, question: _Question, with_tests: bool) -> str:
    right = probe.scores["right"][question.metric]
    parts = [f"{question.measure} {question.number.format(right.value)}"]
    for condition, words in ("shuffled", "with a shuffled picture"), ("absent", "with none"):
        score = probe.scores[condition][question.metric]
        value = question.number.format(score.value)
        parts.append(f"{value} {words}" + (f", p = {format_p_value(score)}" if with_tests else ""))
    return "; ".join(parts)
