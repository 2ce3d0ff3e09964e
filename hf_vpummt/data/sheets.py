"""Writing sheets for people to fill in: CSV, TSV or a workbook. Text stays text, and is never run as a formula."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.worksheet import Worksheet

from ..errors import InputError
from ..runtime.atomic import write_atomically
from ..text.languages import text_direction
from .readers.cells import guard_formula
from .readers.lines import WORKBOOK_SUFFIXES

Row = Sequence[str | int | float]

NARROWEST = 14  # columns, in characters
WIDEST = 60

_TO_FILL = PatternFill("solid", fgColor="FFF8DC")


def check_sheet_name(path: str | Path) -> None:
    """Before any work is done, refuse a suffix that promises a format which `write_sheet` does not write.

    Args:
        path: The file to write.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (*WORKBOOK_SUFFIXES, ".gz", ".json", ".jsonl", ".parquet", ".docx", ".pdf") and suffix != ".xlsx":
        raise InputError(f"{path}: a {suffix} file cannot be written; name a .xlsx, .csv or .tsv file")


def write_sheet(
    path: str | Path,
    header: Sequence[str],
    rows: Iterable[Row],
    guide: Sequence[str] = (),
    to_fill: Collection[str] = (),
    hidden: Collection[str] = (),
) -> None:
    """Write a sheet in one step. One that exists is replaced, so ask `check_output` first.

    Args:
        path: Its suffix chooses the format: `.xlsx`, `.csv`, or any other for tab-separated text.
        header: The headings.
        rows: A cell for each heading. Numbers stay numbers.
        guide: Instructions, a paragraph each. A workbook has them on a second worksheet.
        to_fill: The headings of the columns that a workbook tints.
        hidden: Those of the columns that it hides.
    """
    path = Path(path)
    check_sheet_name(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        content = _workbook(header, list(rows), guide, to_fill, hidden)
    elif suffix == ".csv":
        content = delimited_text(header, rows, ",").encode("utf-8-sig")  # Excel knows UTF-8 by this mark only.
    else:
        content = delimited_text(header, rows).encode()
    write_atomically(path, content)


def delimited_text(header: Sequence[str], rows: Iterable[Row], delimiter: str = "\t") -> str:
    """A sheet as text.

    Args:
        header: The headings.
        rows: A cell for each heading.
        delimiter: What parts the cells.
    """
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for row in header, *rows:
        writer.writerow(guard_formula(_printable(cell)) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def set_text(cell: Cell, text: str) -> None:
    """Put text into a workbook's cell, aligned as its script is written.

    Args:
        cell: The cell.
        text: Any text.
    """
    cell.value = _printable(text)
    # openpyxl takes "=..." for a formula. The format and the prefix keep it text when someone edits the cell, too.
    cell.data_type = "s"
    cell.number_format = "@"
    cell.quotePrefix = True
    if not text:  # What is typed here sets its own direction.
        cell.alignment = Alignment(vertical="top", wrap_text=True)
    elif text_direction(text) == "rtl":
        cell.alignment = Alignment("right", "top", wrap_text=True, readingOrder=2)
    else:
        cell.alignment = Alignment("left", "top", wrap_text=True, readingOrder=1)


def _printable(text: str) -> str:
    return ILLEGAL_CHARACTERS_RE.sub(" ", "\n".join(text.splitlines()))


def _workbook(
    header: Sequence[str], rows: list[Row], guide: Sequence[str], to_fill: Collection[str], hidden: Collection[str]
) -> bytes:
    book = Workbook()
    sheet = book.active
    sheet.freeze_panes = "A2"
    _fill(sheet, [header, *rows])
    for heading, (first, *cells) in zip(header, sheet.iter_cols(), strict=True):
        first.font = Font(bold=True)
        sheet.column_dimensions[first.column_letter].hidden = heading in hidden
        if heading in to_fill:
            for cell in cells:
                cell.fill = _TO_FILL
    if guide:
        _fill(book.create_sheet("Guide"), [[paragraph] for paragraph in guide])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(sheet: Worksheet, rows: Sequence[Row]) -> None:
    """An empty column is as wide as the first, whose translations it will hold."""
    for number, row in enumerate(rows, 1):
        for place, value in enumerate(row, 1):
            if isinstance(value, str):
                set_text(sheet.cell(number, place), value)
            else:
                sheet.cell(number, place, value).alignment = Alignment(vertical="top")
    first_length = max(len(str(row[0])) for row in rows)
    for heading, *cells in sheet.iter_cols():
        length = max((len(str(cell.value)) for cell in cells), default=0) or first_length
        width = max(length, len(heading.value)) + 2
        sheet.column_dimensions[heading.column_letter].width = min(max(width, NARROWEST), WIDEST)
