"""One HTML page that holds everything it shows."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ...runtime.atomic import write_atomically
from ...text.languages import text_direction
from ...vision.pictures import open_picture
from .. import tables
from ..metrics import sentence_bleu
from . import charts
from .results import Results

THUMBNAIL_SIZE = (256, 256)
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666")  # safe for colour blindness


def write_report(results: Results, path: Path, pictures: Mapping[str, Path], examples: int) -> None:
    """Write the page.

    Args:
        results: What it shows.
        path: The HTML file.
        pictures: Each picture's file, by name.
        examples: How many sentences to show.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["direction"] = text_direction
    templates.globals |= {
        "tables": tables,
        "plot": charts,
        "colours": {system: COLOURS[rank % len(COLOURS)] for rank, system in enumerate(results.translations)},
    }
    page = templates.get_template("report.html.jinja").render(
        results=results,
        bucket_charts=[charts.bar_chart(buckets) for buckets in results.buckets.values()],
        curves=charts.training_curves({system: model.training_log for system, model in results.models.items()}),
        examples=[_example(results, line, pictures) for line in results.data.examples(examples)],
    )
    write_atomically(path, page.encode())


def _example(results: Results, line: int, pictures: Mapping[str, Path]) -> dict[str, Any]:
    references = results.data.references[line]
    texts = [translations[line] for translations in results.translations.values()]
    scores = sentence_bleu(texts, [references] * len(texts), results.protocol)
    path = pictures.get(results.data.pictures[line])
    attention_maps = {}
    for system, model in results.models.items():
        if found := model.attention_maps.get(line):
            words = zip(found.words, found.gate, np.round(found.attention, 3).tolist(), strict=True)
            attention_maps[system] = {"words": list(words), "boxes": np.round(found.boxes, 3).tolist()}
    return {
        "number": line + 1,
        "source": results.data.sources[line],
        "references": references,
        "outputs": list(zip(results.translations, texts, scores, strict=True)),
        "picture": results.data.pictures[line],
        "thumbnail": _thumbnail(path) if path else None,
        "attention_maps": attention_maps,
    }


def _thumbnail(path: Path) -> str:
    picture = open_picture(path)
    picture.thumbnail(THUMBNAIL_SIZE)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
