"""The geometry of the report's charts. The template draws it as SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from .buckets import Buckets

# The edges of the plot, in a 420 x 200 drawing.
LEFT = 46
RIGHT = 404
TOP = 10
BOTTOM = 170

_BOOKKEEPING = ("step", "minutes", "epoch", "eval_runtime")
FLAT = 1e-3  # Values that differ by a smaller share of their size count as equal.


@dataclass
class Chart:
    """One chart, in the drawing's coordinates.

    Args:
        title: Its caption.
        x_ticks: The place and label of each.
        y_ticks: Likewise.
        bars: The system, rectangle and value of each.
        lines: The points of each system.
        marks: The place and label of each dashed vertical line.
    """

    title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    bars: list[dict[str, Any]] = field(default_factory=list)
    lines: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    marks: list[tuple[float, str]] = field(default_factory=list)


class Axis:
    """Round numbers that span some values.

    Args:
        values: Those to show.
        start: Where the lowest tick is drawn.
        end: Where the highest is.
    """

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low = min(values)
        high = max(values)
        rough = (high - low or abs(high) or 4) / 4
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        self.values = [step * tick for tick in range(first, last + 1)]
        self.start = start
        self.end = end

    def place(self, value: float) -> float:
        """Where a value is drawn.

        Args:
            value: Within the span.
        """
        share = (value - self.values[0]) / (self.values[-1] - self.values[0])
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """The place and label of each round number."""
        return [(self.place(value), f"{value:g}") for value in self.values]


def bucket_charts(groupings: Iterable[Buckets]) -> list[Chart]:
    """A chart for each way to group the sentences, unless it would be one bar or a row of equal ones.

    Args:
        groupings: From `bucket_systems`.
    """
    return [bar_chart(buckets) for buckets in groupings if _varies(list(chain(*buckets.values.values())))]


def bar_chart(buckets: Buckets) -> Chart:
    """A group of bars for each bucket, with a bar for each system.

    Args:
        buckets: From `bucket_systems`.
    """
    y = Axis([0, *chain.from_iterable(buckets.values.values())], BOTTOM, TOP)
    slot = (RIGHT - LEFT) / len(buckets.labels)
    width = 0.8 * slot / len(buckets.values)
    bars = []
    for rank, (system, values) in enumerate(buckets.values.items()):
        for column, value in enumerate(values):
            left = LEFT + (column + 0.1) * slot + rank * width
            top = y.place(value)
            figures = {"x": left, "y": top, "width": width, "height": BOTTOM - top, "value": value}
            bars.append({"system": system} | {name: round(figure, 1) for name, figure in figures.items()})
    x_ticks = [(LEFT + (column + 0.5) * slot, label) for column, label in enumerate(buckets.labels)]
    return Chart(buckets.title, x_ticks, y.ticks(), bars=bars)


def training_curves(logs: Mapping[str, list[dict[str, Any]]]) -> list[Chart]:
    """A chart for each logged number that changes, with a line for each model and a mark where a stage begins.

    Args:
        logs: The rows of each model's `training_log.json`, by its name.
    """
    curves: dict[str, dict[str, list[tuple[float, float]]]] = {}
    stages: dict[str, float] = {}
    for system, log in logs.items():
        for row in log:
            stages.setdefault(f"{system}: {row.get('stage')}", row["step"])
            for key, value in row.items():
                if key not in _BOOKKEEPING and isinstance(value, int | float) and math.isfinite(value):
                    curves.setdefault(key, {}).setdefault(system, []).append((row["step"], value))
    curves = {key: lines for key, lines in curves.items() if any(map(_is_a_curve, lines.values()))}
    if not curves:
        return []
    x = Axis([0, *(row["step"] for log in logs.values() for row in log)], LEFT, RIGHT)
    marks = [(x.place(step), stage) for stage, step in stages.items()]
    charts = []
    for key in sorted(curves, key=lambda key: (not key.startswith("loss"), key)):
        y = Axis([value for points in curves[key].values() for _, value in points], BOTTOM, TOP)
        lines = {}
        for system, points in curves[key].items():
            lines[system] = [(x.place(step), y.place(value)) for step, value in points]
        charts.append(Chart(key, x.ticks(), y.ticks(), lines=lines, marks=marks))
    return charts


def _is_a_curve(points: list[tuple[float, float]]) -> bool:
    steps, values = zip(*points, strict=True)
    return len(set(steps)) > 1 and _varies(values)


def _varies(values: Sequence[float]) -> bool:
    return not math.isclose(min(values), max(values), rel_tol=FLAT)
