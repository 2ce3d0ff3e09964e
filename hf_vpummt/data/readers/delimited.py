"""Lines to cells, as people and spreadsheets write them. Every cell stays text, even `NA` and `007`."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...vision.names import is_picture_name

DELIMITERS = ",\t;|"


class Record(NamedTuple):
    """One row of a file.

    Args:
        line: Where it starts, from 1.
        cells: Its text, without enclosing quotation marks.
    """

    line: int
    cells: list[str]


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line. A quotation mark that does not enclose a cell is part of the text.

    Args:
        line: The line.
        delimiter: One character.
    """
    try:
        return next(_reader([line], delimiter)) if '"' in line else line.split(delimiter)
    except csv.Error:
        return line.split(delimiter)


def split_records(lines: Sequence[str], delimiter: str, path: str | Path, start: int = 0) -> Iterator[Record]:
    """Each row, which may span lines inside quotation marks. A quotation that is left open is refused.

    Args:
        lines: All of the file's lines.
        delimiter: One character.
        path: The file, for messages.
        start: The index of the first line to read.
    """
    while start < len(lines):
        cells, span = _record_at(lines, start, delimiter)
        if cells is None and delimiter != "\t":  # Most programs that write tabs quote nothing.
            raise InputError(
                f"{path}, line {start + 1}: a quotation mark opens a cell and is not closed in that row; "
                "close it or remove it"
            )
        yield Record(start + 1, lines[start].split(delimiter) if cells is None else cells)
        start += span


def _record_at(lines: Sequence[str], start: int, delimiter: str) -> tuple[list[str] | None, int]:
    """The cells, or None if a quotation is left open, and the number of lines that they take."""
    if '"' not in lines[start]:
        return lines[start].split(delimiter), 1
    reader = _reader((f"{lines[index]}\n" for index in range(start, len(lines))), delimiter)
    try:
        cells = next(reader)
    except csv.Error:
        is_open = reader.line_num > 1 or lines[start].count('"') % 2 == 1
        return None if is_open else lines[start].split(delimiter), 1
    spanned = lines[start : start + reader.line_num]
    if len(spanned) > 1 and _swallows_rows(cells, spanned, delimiter):
        return None, 1
    return cells, len(spanned)


def _swallows_rows(cells: list[str], spanned: Sequence[str], delimiter: str) -> bool:
    """Whether a cell of several lines is rather the rows between two stray quotation marks."""
    quoted = "\n".join(cell for cell in cells if "\n" in cell)
    if delimiter not in quoted:
        return False
    if any(map(is_picture_name, quoted.replace("\n", delimiter).split(delimiter))):
        return True
    each_line_is_a_row = all(line.count(delimiter) == len(cells) - 1 for line in spanned)
    return each_line_is_a_row and (len(spanned) > 2 or delimiter == "\t")


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
