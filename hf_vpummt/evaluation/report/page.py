"""One HTML page that holds everything it shows."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ...runtime.atomic import write_atomically
from ...runtime.templates import html_templates
from ...text.language_names import language_name
from ...text.languages import text_direction
from ...vision.thumbnails import thumbnail_uri
from .. import tables
from ..probes.findings import ModelFindings
from . import charts
from .results import Results
from .sentences import absent_words, worst_lines

WORST = 20  # sentences of each system
OFTEN_LOST = 20  # words of each model
THUMBNAIL_SIDE = 256
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666")  # safe for colour blindness


def write_report(results: Results, path: Path, pictures: Mapping[str, Path], examples: int) -> None:
    """Write the page.

    Args:
        results: What it shows.
        path: The HTML file.
        pictures: Each picture's file, by name.
        examples: How many sentences to show. The list of the worst is no longer.
    """
    templates = html_templates(__package__)
    templates.filters["direction"] = text_direction
    templates.filters["language"] = _language
    templates.globals |= {
        "tables": tables,
        "plot": charts,
        "colours": {system: COLOURS[rank % len(COLOURS)] for rank, system in enumerate(results.translations)},
    }
    sentences = _Sentences(results, pictures)
    page = templates.get_template("report.html.jinja").render(
        results=results,
        bucket_charts=charts.bucket_charts(results.buckets.values()),
        curves=charts.training_curves({system: model.training_log for system, model in results.models.items()}),
        worst={system: sentences.worst(system, min(WORST, examples)) for system in results.translations},
        often_lost={system: _often_lost(model) for system, model in results.models.items()},
        examples=[sentences.example(line) for line in results.data.examples(examples)],
    )
    write_atomically(path, page.encode())


class _Sentences:
    """What the page shows of single lines."""

    def __init__(self, results: Results, pictures: Mapping[str, Path]) -> None:
        self.results = results
        self.pictures = pictures
        self.scores = cache(results.sentence_scores)
        self.thumbnail = cache(thumbnail_uri)

    def worst(self, system: str, count: int) -> list[dict[str, Any]]:
        """By chrF, since the BLEU of many poor sentences is zero."""
        return [
            self._line(line) for line in worst_lines(self.scores(system, "chrf"), self.results.data.references, count)
        ]

    def example(self, line: int) -> dict[str, Any]:
        models = self.results.models
        supplied = {system: model.supplied[line] for system, model in models.items() if line in model.supplied}
        return self._line(line) | {"supplied": supplied}

    def _line(self, line: int) -> dict[str, Any]:
        data = self.results.data
        path = self.pictures.get(data.pictures[line])
        return {
            "number": line + 1,
            "source": data.sources[line],
            "references": data.references[line],
            "outputs": [self._output(system, line) for system in self.results.translations],
            "picture": data.pictures[line],
            "thumbnail": self.thumbnail(path, THUMBNAIL_SIDE) if path else None,
            "supplied": {},
        }

    def _output(self, system: str, line: int) -> dict[str, Any]:
        results = self.results
        text = results.translations[system][line]
        model = results.models.get(system)
        if model and model.lost_words:
            missing, unknown = model.lost_words[line]
            lost = {"Missing": [word for word in missing if word not in unknown], "Unknown": unknown}
        else:
            lost = {"Lacks": absent_words(text, results.data.references[line], results.protocol)}
        scores = {metric: self.scores(system, metric)[line] for metric in ("chrf", "bleu")}
        return {"system": system, "text": text, "scores": scores, "lost": lost}


def _often_lost(model: ModelFindings) -> list[tuple[str, int]]:
    """Source words, each with the number of lines that lost it."""
    lines: Counter[str] = Counter()
    for missing, unknown in model.lost_words:
        lines.update(sorted({*missing, *unknown}))
    return [(word, count) for word, count in lines.most_common(OFTEN_LOST) if count > 1]


def _language(code: str) -> str:
    """Such as "Uyghur (ug)". A code that Unicode has no name for stands alone."""
    name = language_name(code)
    return code if name == code else f"{name} ({code})"
