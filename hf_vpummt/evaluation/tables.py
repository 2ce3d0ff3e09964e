"""Scores as text for a terminal, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .metrics import TITLES
from .significance import Score, Scores

_LOWER_IS_BETTER = ("ter", "ambiguity")


def format_scores(scores: Scores, heading: str = "System") -> str:
    """A row for each metric and system."""
    rows = [["Metric", heading, "Score", "95% interval", "p"]]
    for metric in next(iter(scores.values())):
        for system, by_metric in scores.items():
            score = by_metric[metric]
            value, interval = format_value(score.value, metric), format_interval(score, metric)
            rows.append([title(metric), system, value, interval, format_p_value(score)])
    return align_columns(rows)


def format_signatures(scores: Scores) -> str:
    return align_columns([[name, score.signature] for name, score in next(iter(scores.values())).items()])


def scores_to_json(scores: Scores) -> dict[str, dict[str, dict[str, Any]]]:
    return {system: {name: asdict(score) for name, score in row.items()} for system, row in scores.items()}


def format_value(value: float, metric: str) -> str:
    return f"{value:.4f}" if metric == "likelihood" else f"{value:.2f}"


def format_interval(score: Score, metric: str) -> str:
    return " to ".join(format_value(bound, metric) for bound in (score.low, score.high) if bound is not None)


def format_p_value(score: Score) -> str:
    return "" if score.p_value is None else f"{max(score.p_value, 0.001):.3f}"


def title(metric: str) -> str:
    return TITLES.get(metric, metric.capitalize()) + " (lower is better)" * (metric in _LOWER_IS_BETTER)


def align_columns(rows: Sequence[Sequence[str]]) -> str:
    """Pad the cells, and leave out the columns that hold only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:] or column)]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))
