"""CSV and TSV files, as people and spreadsheets write them. Every cell stays text, even `NA` and `007`."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from .rows import Row, find_columns, require_columns

DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 20


def is_header(line: str) -> bool:
    """Whether a line names both a text and a picture column."""
    return any(all(find_columns(_split(line, delimiter))) for delimiter in DELIMITERS)


def read_table(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    """The rows below the header. `delimiter` holds unless the header shows another."""
    start, delimiter = _find_header(lines, delimiter)
    header = _split(lines[start], delimiter)
    while header and not header[-1].strip():
        header.pop()
    text, image = require_columns(header, f"{path}, line {start + 1}")
    rows = []
    for number, cells in _records(lines, start + 1, delimiter):
        if cells == header:  # files joined end to end
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} headings; "
                f"put quotation marks around a caption that contains {delimiter!r}"
            )
        record: dict[str | None, str] = dict(zip(header, cells, strict=False))
        rows.append((record.get(text), record.get(image)))
    return rows


def _find_header(lines: list[str], usual: str) -> tuple[int, str]:
    """The first line, and its delimiter, that names the most columns. A title may stand above it."""

    def known_columns(place: tuple[int, str]) -> tuple[bool, ...]:
        return tuple(map(bool, find_columns(_split(lines[place[0]], place[1]))))

    starts = range(min(len(lines), _HEADER_WITHIN_LINES))
    return max(((start, delimiter) for start in starts for delimiter in usual + DELIMITERS), key=known_columns)


def _split(line: str, delimiter: str) -> list[str]:
    return next(_records([line], 0, delimiter))[1]


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its line number. A quotation mark that does not enclose a cell is part of the text."""
    while start < len(lines):
        rest = (f"{lines[index]}\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
            swallows_rows = reader.line_num > 1 and any(re.search(r"\t.*\n|\n.*\t", cell) for cell in cells)
        except csv.Error:
            swallows_rows = True
        yield start + 1, lines[start].split(delimiter) if swallows_rows else cells
        start += 1 if swallows_rows else reader.line_num
