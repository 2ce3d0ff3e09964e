"""Scores as text for a terminal, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .metrics import TITLES
from .metrics.significance import Score, Scores

_LOWER_IS_BETTER = ("ter", "ambiguity")
_PROBE_TITLES = {"recovered": "Recovered, %"}


def format_scores(scores: Scores, heading: str = "System") -> str:
    """A row for each metric and system.

    Args:
        scores: By system, then by metric.
        heading: Of the column that names the systems.
    """
    rows = [["Metric", heading, "Score", "95% interval", "p"]]
    for metric in next(iter(scores.values())):
        for system, by_metric in scores.items():
            score = by_metric[metric]
            value = format_value(score.value, metric)
            interval = format_interval(score, metric)
            rows.append([title(metric), system, value, interval, format_p_value(score)])
    return align_columns(rows)


def format_signatures(scores: Scores) -> str:
    """A row for each metric, with its settings.

    Args:
        scores: By system, then by metric.
    """
    return align_columns([[name, score.signature] for name, score in next(iter(scores.values())).items()])


def scores_to_json(scores: Scores) -> dict[str, dict[str, dict[str, Any]]]:
    """The same scores as plain dictionaries.

    Args:
        scores: By system, then by metric.
    """
    plain = {}
    for system, by_metric in scores.items():
        plain[system] = {metric: asdict(score) for metric, score in by_metric.items()}
    return plain


def format_value(value: float, metric: str) -> str:
    """A score with as many decimals as its metric needs.

    Args:
        value: The score.
        metric: Its metric's name.
    """
    return f"{value:.4f}" if metric == "likelihood" else f"{value:.2f}"


def format_interval(score: Score, metric: str) -> str:
    """ "LOW to HIGH", or nothing without resampling.

    Args:
        score: The score.
        metric: Its metric's name.
    """
    return " to ".join(format_value(bound, metric) for bound in (score.low, score.high) if bound is not None)


def format_p_value(score: Score) -> str:
    """Three decimals and never 0, or nothing for the baseline.

    Args:
        score: The score.
    """
    return "" if score.p_value is None else f"{max(score.p_value, 0.001):.3f}"


def title(metric: str) -> str:
    """A metric's name for readers.

    Args:
        metric: Its name in the code.
    """
    name = (TITLES | _PROBE_TITLES).get(metric, metric.capitalize())
    return f"{name} (lower is better)" if metric in _LOWER_IS_BETTER else name


def align_columns(rows: Sequence[Sequence[str]]) -> str:
    """Pad the cells, and leave out the columns that hold only a heading.

    Args:
        rows: The headings, then the cells of each row.
    """
    columns = [column for column in zip(*rows, strict=True) if any(column[1:] or column)]
    padded = []
    for column in columns:
        width = max(map(len, column))
        padded.append([cell.ljust(width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))
