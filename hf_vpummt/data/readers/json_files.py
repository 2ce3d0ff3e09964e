"""JSON Lines, JSON lists of records, and the caption files of COCO and of Karpathy's splits."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...vision.names import is_picture_name
from .columns import PICTURE_HEADINGS, TEXT_HEADINGS
from .lines import read_text
from .tables import Table, heading_key

# Numbers stay as they were written: a caption may be `1.50`.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_VALUE_START = re.compile(r"[^\s\ufeff]")


def read_json(path: Path, encoding: str) -> Table:
    """A row for each record.

    Args:
        path: The file, whose suffix need not say truly whether it holds one value or one a line.
        encoding: Its encoding, unless it has a byte-order mark.
    """
    records, lines = _values(path, read_text(path, encoding))
    match records:
        case [{"annotations": list(annotations), "images": list(images)}]:
            return _coco_table(path, annotations, images)
        case [{"images": [{"sentences": [dict(), *_]}, *_] as images}]:
            return _karpathy_table(path, images)
        case [dict(captions)] if captions and all(map(is_picture_name, captions)):
            return Table(str(path), ["image", "text"], list(captions.items()))
        case [list(listed)] | [{"data": list(listed)}] | [{"annotations": list(listed)}]:
            records = listed
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f'{path}, record {number}: expected an object such as {{"text": "A dog.", "image": null}}')
    header = _keys(records)
    for synonyms in (TEXT_HEADINGS, PICTURE_HEADINGS):
        used = {key for key in header if heading_key(key) in synonyms}
        if len(used) > 1:
            _use_one_key(records, used, synonyms[0])
            header = _keys(records)
    rows = [tuple(map(record.get, header)) for record in records]
    return Table(str(path), header, rows, lines, lines[0]) if len(lines) > 1 else Table(str(path), header, rows)


def _values(path: Path, text: str) -> tuple[list[Any], list[int]]:
    """Each value, and the line that it starts on."""
    values = []
    lines = [1]
    counted = position = 0
    try:
        while start := _VALUE_START.search(text, position):
            position = start.start()
            lines.append(lines[-1] + text.count("\n", counted, position))
            counted = position
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); repair that line") from None
    except RecursionError:
        line = text.count("\n", 0, position) + 1
        raise InputError(f"{path}, line {line}: the JSON is nested too deeply; give flat records") from None
    return values, lines[1:]


def _keys(records: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _use_one_key(records: Sequence[dict[str, Any]], used: set[str], heading: str) -> None:
    """Files that were joined end to end may say `text` in some records and `caption` in others."""
    if all(len(used & record.keys()) <= 1 for record in records):
        for record in records:
            for key in used & record.keys():
                record[heading] = record.pop(key)


def _coco_table(path: Path, annotations: list[Any], images: list[Any]) -> Table:
    try:
        names = {image["id"]: image["file_name"] for image in images}
        rows = [(entry["caption"], names.get(entry["image_id"], entry["image_id"])) for entry in annotations]
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: an entry lacks {error}; use a COCO file named like captions_val2017.json") from None
    return Table(str(path), ["text", "image"], rows)


def _karpathy_table(path: Path, images: list[Any]) -> Table:
    rows = []
    try:
        for image in images:
            rows += [(sentence["raw"], image["filename"], image.get("split")) for sentence in image["sentences"]]
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: an entry lacks {error}; use a file like Karpathy's dataset_coco.json") from None
    return Table(str(path), ["text", "image", "split"], rows)
