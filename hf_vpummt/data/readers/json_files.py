"""JSON Lines, JSON lists of records, and COCO caption files."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...errors import InputError
from .lines import read_text
from .rows import Row, find_columns, require_columns

# Numbers stay as they were written: a caption may be `1.50`.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_columns_of = lru_cache(find_columns)


def read_json(path: Path, encoding: str) -> list[Row]:
    values = _values(path, read_text(path, encoding))
    match values:
        case [{"annotations": list(annotations), "images": list(images)}]:
            return _coco_rows(path, annotations, images)
        case [list(records)]:
            values = records
    rows = []
    for number, record in enumerate(values, 1):
        if not isinstance(record, dict):
            raise InputError(f'{path}, record {number}: expected an object such as {{"text": "A dog.", "image": null}}')
        text, image = _columns_of(tuple(record))
        rows.append((record.get(text), record.get(image)))
    if values and not any(text for text, _ in rows):
        require_columns(values[0], path)
    return rows


def _values(path: Path, text: str) -> list[Any]:
    """The JSON values that follow one another in a file, whatever its suffix says."""
    values, position = [], 0
    try:
        while position < len(text):
            if text[position].isspace() or text[position] == "\ufeff":
                position += 1
            else:
                value, position = _DECODER.raw_decode(text, position)
                values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); repair that line") from None
    return values


def _coco_rows(path: Path, annotations: list[Any], images: list[Any]) -> list[Row]:
    try:
        names = {image["id"]: image["file_name"] for image in images}
        return [(entry["caption"], names.get(entry["image_id"], entry["image_id"])) for entry in annotations]
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: an entry lacks {error}; use a COCO file named like captions_val2017.json") from None
