"""Rows under headings, from a CSV file or a workbook. Every other source is brought to this form too."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...text.cleaning import clean_text
from .delimited import DELIMITERS, split_line, split_records
from .lines import WORKBOOK_SUFFIXES, format_suffix, read_lines
from .workbooks import read_worksheets

HEADER_WITHIN_LINES = 20

_USUAL_DELIMITERS = {".csv": ",", ".tsv": "\t"}

IsHeading = Callable[[str], bool]  # whether a cell is a heading that is looked for


@dataclass
class Table:
    """Cells by row and column.

    Args:
        source: The file or data set, for messages.
        header: The heading of each column.
        rows: As many cells as headings in each. Blank rows are kept.
        lines: Where each row starts in the file or worksheet, from 1. None for a source without lines.
        header_line: Where the header is, from 1, or 0 if the source has no such line.
        delimiter: What parts the cells of a text file.
        sheet: The worksheet's name, for a workbook.
    """

    source: str
    header: list[str]
    rows: Sequence[Sequence[Any]]
    lines: Sequence[int] | None = None
    header_line: int = 0
    delimiter: str | None = None
    sheet: str | None = None

    def find(self, headings: Iterable[str]) -> int | None:
        """The column under the first of these headings that the table has. Two columns with it are an error.

        Args:
            headings: In order of preference. Case and spacing are ignored.
        """
        keys = list(map(heading_key, self.header))
        for key in map(heading_key, headings):
            if keys.count(key) > 1:
                raise InputError(f"{self.place()}: {keys.count(key)} columns are headed `{key}`; rename all but one")
            if key in keys:
                return keys.index(key)
        return None

    def column(self, index: int) -> list[Any]:
        """One cell of each row.

        Args:
            index: The column, from 0.
        """
        return [row[index] for row in self.rows]

    def place(self, row: int | None = None) -> str:
        """The file and line of a row, for a message.

        Args:
            row: Its index in `rows`, or None for the header.
        """
        unit = "row" if self.sheet or self.lines is None else "line"
        if row is None:
            return f"{self.source}, {unit} {self.header_line}" if self.header_line else self.source
        return f"{self.source}, {unit} {row + 1 if self.lines is None else self.lines[row]}"


def heading_key(heading: str) -> str:
    """One spelling for headings that differ in case and spacing: "file_name" for " File name".

    Args:
        heading: As it is written.
    """
    return re.sub(r"[ -]+", "_", clean_text(heading).lower())


def is_table(path: str | Path) -> bool:
    """Whether a file's suffix is that of a CSV or TSV file or of a workbook.

    Args:
        path: The file.
    """
    return format_suffix(path) in (*_USUAL_DELIMITERS, *WORKBOOK_SUFFIXES)


def read_table(path: str | Path, encoding: str = "utf-8", headings: Iterable[str] | IsHeading = ()) -> Table:
    """The rows below the header of a CSV or TSV file or a workbook.

    Args:
        path: The file.
        encoding: That of a text file without a byte-order mark.
        headings: Those that the header is known by, or a test for them. They let a title stand above it, and choose
            the delimiter and the worksheet. Where none is found, the header is the first row that is not blank.
    """
    is_heading = headings if callable(headings) else _among(headings)
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        return _workbook_table(path, is_heading)
    return table_from_lines(path, list(read_lines(path, encoding)), is_heading)


def table_from_lines(path: str | Path, lines: Sequence[str], is_heading: IsHeading) -> Table:
    """`read_table`, for a text file that has been read.

    Args:
        path: The file.
        lines: Its lines.
        is_heading: Tells the headings that the header is known by.
    """
    if not any(map(str.strip, lines)):
        return Table(str(path), [], [])
    start, delimiter = find_header(path, lines, is_heading)
    header = _without_blank_end(split_line(lines[start], delimiter))
    rows, numbers = [], []
    for number, cells in split_records(lines, delimiter, path, start + 1):
        if cells[: len(header)] == header:  # files joined end to end
            continue
        if len(cells) > len(header) and any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} headings; "
                f"give each column a heading, and put quotation marks around a caption that contains {delimiter!r}"
            )
        rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
        numbers.append(number)
    return Table(str(path), header, rows, numbers, start + 1, delimiter)


def find_header(path: str | Path, lines: Sequence[str], is_heading: IsHeading) -> tuple[int, str]:
    """The index of the line that is most like a header, and its delimiter.

    Args:
        path: The file, whose suffix suggests the delimiter.
        lines: Its lines, of which there must be some.
        is_heading: Tells the headings that the header is known by.
    """
    delimiters = _USUAL_DELIMITERS.get(format_suffix(path), "\t") + DELIMITERS
    starts = range(min(len(lines), HEADER_WITHIN_LINES))
    places = [(start, delimiter) for start in starts for delimiter in delimiters]

    def score(place: tuple[int, str]) -> tuple[int, ...]:
        start, delimiter = place
        cells = split_line(lines[start], delimiter)
        return *_header_score(cells, is_heading), -start, len(cells) > 1

    return max(places, key=score)


def _header_score(cells: Sequence[str], is_heading: IsHeading) -> tuple[int, bool, bool]:
    """Two known headings are proof enough. One among others is likelier than one alone, which may be a title."""
    filled = [cell for cell in cells if cell.strip()]
    known = sum(map(is_heading, filled))
    return min(known, 2), known > 0 and len(filled) > 1, bool(filled)


def _workbook_table(path: str | Path, is_heading: IsHeading) -> Table:
    tables = []
    for sheet, rows in read_worksheets(path).items():
        scores = [_header_score(row, is_heading) for row in rows[:HEADER_WITHIN_LINES]]
        start = scores.index(max(scores))
        lines = range(start + 2, len(rows) + 1)
        tables.append((max(scores), Table(str(path), rows[start], rows[start + 1 :], lines, start + 1, sheet=sheet)))
    if not tables:
        return Table(str(path), [], [])
    best_score = max(score for score, _ in tables)
    best, *tied = (table for score, table in tables if score == best_score)
    if tied and any(map(is_heading, best.header)):
        raise InputError(
            f"{path}: the worksheets `{best.sheet}` and `{tied[0].sheet}` both have the headings; "
            "hide the one that is not meant, or save each as a file of its own"
        )
    return best


def _among(headings: Iterable[str]) -> IsHeading:
    keys = set(map(heading_key, headings))
    return lambda cell: heading_key(cell) in keys


def _without_blank_end(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells
