"""The geometry of the report's charts. The template draws it as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .buckets import Buckets

LEFT, RIGHT, TOP, BOTTOM = 46, 404, 10, 170  # of the plot, in a 420 x 200 drawing
_BOOKKEEPING = ("step", "minutes", "epoch")


@dataclass
class Chart:
    title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    bars: list[dict[str, Any]] = field(default_factory=list)
    lines: dict[str, list[tuple[float, float]]] = field(default_factory=dict)  # by system
    marks: list[tuple[float, str]] = field(default_factory=list)


class Axis:
    """Round numbers that span the values, laid out from `start` to `end`."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 4) / 4
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        self.values = [step * tick for tick in range(first, max(math.ceil(high / step), first + 1) + 1)]
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        share = (value - self.values[0]) / (self.values[-1] - self.values[0])
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(value), f"{value:g}") for value in self.values]


def bar_chart(buckets: Buckets) -> Chart:
    y = Axis([0, *(value for values in buckets.values.values() for value in values)], BOTTOM, TOP)
    slot = (RIGHT - LEFT) / len(buckets.labels)
    width = 0.8 * slot / len(buckets.values)
    bars = [
        {
            "system": system,
            "x": round(LEFT + (column + 0.1) * slot + rank * width, 1),
            "y": y.place(value),
            "width": round(width, 1),
            "height": round(BOTTOM - y.place(value), 1),
            "value": round(value, 1),
        }
        for rank, (system, values) in enumerate(buckets.values.items())
        for column, value in enumerate(values)
    ]
    x_ticks = [(LEFT + (column + 0.5) * slot, label) for column, label in enumerate(buckets.labels)]
    return Chart(buckets.title, x_ticks, y.ticks(), bars=bars)


def training_curves(logs: Mapping[str, list[dict[str, Any]]]) -> list[Chart]:
    """A chart for each logged number, with a line for each model and a mark where a stage begins."""
    curves: dict[str, dict[str, list[tuple[float, float]]]] = {}
    stages: dict[str, float] = {}
    for system, log in logs.items():
        for row in log:
            stages.setdefault(f"{system}: {row.get('stage')}", row["step"])
            for key, value in row.items():
                if key not in _BOOKKEEPING and isinstance(value, int | float) and math.isfinite(value):
                    curves.setdefault(key, {}).setdefault(system, []).append((row["step"], value))
    if not curves:
        return []
    x = Axis([0, *(row["step"] for log in logs.values() for row in log)], LEFT, RIGHT)
    marks = [(x.place(step), stage) for stage, step in stages.items()]
    charts = []
    for key in sorted(curves, key=lambda key: (not key.startswith("loss"), key)):
        y = Axis([value for points in curves[key].values() for _, value in points], BOTTOM, TOP)
        lines = {system: [(x.place(a), y.place(b)) for a, b in points] for system, points in curves[key].items()}
        charts.append(Chart(key, x.ticks(), y.ticks(), lines=lines, marks=marks))
    return charts
