"""Scores for one system or several, with intervals and paired tests."""

from collections.abc import Mapping, Sequence

from ..errors import InputError
from .metrics import available_metrics, build_metric, signature
from .protocols import Protocol
from .references import References, pair_references
from .significance import RESAMPLES, Measure, Scores, bootstrap

MAX_WORDS = 500  # a line; the time that TER and RIBES take grows faster than the line does


def score_systems(
    systems: Mapping[str, Sequence[str]],
    references: References,
    protocol: Protocol,
    metrics: Sequence[str] | None = None,
    resamples: int = RESAMPLES,
) -> Scores:
    """Score each system's translations, and test each against the first. By default, by all the language's metrics."""
    if not systems:
        raise InputError("there is no system to score")
    scorers = {name: build_metric(name, protocol) for name in metrics or available_metrics(protocol.lang)}
    for hypotheses in systems.values():
        paired = pair_references(hypotheses, references)
    if {"ter", "ribes"} & scorers.keys():
        for system, hypotheses in systems.items():
            _check_lengths(system, hypotheses, protocol)
        _check_lengths("the references", [max(texts, key=len) for texts in paired], protocol)

    measures = {
        name: Measure(
            {system: metric.statistics(hypotheses, paired) for system, hypotheses in systems.items()},
            metric.score,
            signature(metric, protocol, paired),
        )
        for name, metric in scorers.items()
    }
    if not (scores := bootstrap(measures, resamples)):
        raise InputError("the references have no gendered pronoun, so gender accuracy is undefined; add other metrics")
    return scores


def _check_lengths(name: str, lines: Sequence[str], protocol: Protocol) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_WORDS and len(protocol.words(line)) > MAX_WORDS:
            raise InputError(
                f"{name}, line {number}: more than {MAX_WORDS} words, the limit for TER and RIBES; "
                "put one sentence on each line, or pass --metrics bleu chrf"
            )
