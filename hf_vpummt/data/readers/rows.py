"""What every reader gives, and how it is found in a table's columns."""

import re
from collections.abc import Iterable
from typing import Any

from ...errors import InputError

# A caption or a list of them, and a picture: its name, itself or None. Both are as the source has them.
Row = tuple[Any, Any]

TEXT_COLUMNS = ("text", "caption", "captions", "sentence", "comment")
IMAGE_COLUMNS = ("image", "file_name", "filename", "image_name", "image_path", "image_id", "picture", "img")


def find_columns(header: Iterable[str]) -> tuple[str | None, str | None]:
    """The text column and the picture column, whatever their case and spacing."""
    columns = {re.sub(r"[\s-]+", "_", column.strip().lower()): column for column in header}
    text, image = (next((columns[n] for n in names if n in columns), None) for names in (TEXT_COLUMNS, IMAGE_COLUMNS))
    return text, image


def require_columns(header: Iterable[str], source: object) -> tuple[str, str | None]:
    header = list(header)
    text, image = find_columns(header)
    if text is None:
        raise InputError(f"{source}: no `text` column among {str(header)[:200]}; give the captions' column that name")
    return text, image
