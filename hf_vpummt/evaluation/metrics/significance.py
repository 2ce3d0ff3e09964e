"""Bootstrap resampling for anything that is scored from sums over sentences."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ...errors import InputError

RESAMPLES = 1000
MAX_RESAMPLES = 100_000
SEED = 12345  # sacreBLEU's, so that both draw the same resamples
_DRAWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Score:
    """One system's score by one metric.

    Args:
        value: The score.
        signature: All that is needed to repeat it.
        low: The lower end of its 95% confidence interval, or None without resampling.
        high: The upper end.
        p_value: Of its difference from the baseline, two-sided. None for the baseline.
    """

    value: float
    signature: str
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Measure:
    """What one metric has counted.

    Args:
        statistics: [sentences, counts] for each system. The first system is the baseline.
        score: Gives the score from the sums of the counts.
        signature: The metric's settings.
    """

    statistics: Mapping[str, np.ndarray]
    score: Callable[[list[float]], float]
    signature: str


Scores = dict[str, dict[str, Score]]  # by system, then by metric


def bootstrap(measures: Mapping[str, Measure], resamples: int = RESAMPLES) -> Scores:
    """Score every system on the same resamples of the sentences, which is what pairs the test.

    Args:
        measures: By the metric's name.
        resamples: How many to draw. With 0 there are no intervals or tests.
    """
    if not 0 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"cannot draw {resamples} resamples; choose from 0 to {MAX_RESAMPLES:,}")
    tables = [table for measure in measures.values() for table in measure.statistics.values()]
    edges = np.cumsum([table.shape[1] for table in tables])[:-1]
    sums = iter(np.hsplit(_resampled_sums(np.hstack(tables), resamples), edges))

    scores: Scores = {}
    for name, measure in measures.items():
        signature = f"{measure.signature}|bs:{resamples}|seed:{SEED}" if resamples else measure.signature
        values = {system: np.array(list(map(measure.score, next(sums).tolist()))) for system in measure.statistics}
        baseline = next(iter(values.values()))  # [1 + resamples]
        if np.isnan(baseline[0]):  # nothing to judge, such as references without a pronoun
            continue
        for system, own in values.items():
            p_value = None if own is baseline else _p_value(own - baseline)
            scores.setdefault(system, {})[name] = Score(float(own[0]), signature, *_interval(own), p_value)
    return scores


def mean(sums: list[float]) -> float:
    """The score of statistics that are a total and a count.

    Args:
        sums: Those two.
    """
    total, count = sums
    return total / count if count else math.nan


def percentage(sums: list[float]) -> float:
    """The mean, from 0 to 100.

    Args:
        sums: A total and a count.
    """
    return 100 * mean(sums)


def _resampled_sums(statistics: np.ndarray, resamples: int) -> np.ndarray:
    """[1 + resamples, counts]: the sums over the real sentences, then over each resample."""
    generator = np.random.default_rng(SEED)
    size = len(statistics)
    sums = [statistics.sum(0, keepdims=True)]
    step = max(1, _DRAWS_AT_ONCE // size)
    for done in range(0, resamples, step):
        draws = generator.integers(size, size=(min(step, resamples - done), size))
        sums.append(np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float) @ statistics)
    return np.vstack(sums)


def _resampled(values: np.ndarray) -> np.ndarray:
    return values[1:][~np.isnan(values[1:])]


def _interval(values: np.ndarray) -> tuple[float | None, float | None]:
    ordered = sorted(_resampled(values).tolist())
    tail = len(ordered) // 40
    return (ordered[tail], ordered[-1 - tail]) if ordered else (None, None)


def _p_value(differences: np.ndarray) -> float | None:
    """How often chance alone moves the difference by as much as the real one. Equal systems get 1."""
    resampled = _resampled(differences)
    if not len(resampled):
        return None
    as_large = np.abs(resampled - resampled.mean()) >= abs(differences[0]) - 1e-9
    return float((1 + as_large.sum()) / (1 + len(resampled)))
