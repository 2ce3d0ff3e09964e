"""Files of which only some parts are translated. Everything else is written back as it was."""

from pathlib import Path

from ...data.readers.lines import format_suffix
from ...data.readers.tables import Table, is_table, read_table
from ...errors import InputError
from .base import Document
from .delimited import DelimitedColumn
from .subtitles import Subtitles, has_subtitles
from .workbook import WorkbookColumn

__all__ = ["Document", "open_document"]


def open_document(path: str | Path, encoding: str = "utf-8", column: str | None = None) -> Document | None:
    """A table's column or a subtitle file. None for plain lines.

    Args:
        path: The file.
        encoding: That of a text file without a byte-order mark.
        column: The heading of the column to translate.
    """
    if column is None and not is_table(path):
        return Subtitles(path, encoding) if has_subtitles(path, encoding) else None
    table = read_table(path, encoding, headings=[column] if column else [])
    if column is None and table.sheet is None and len(table.header) < 2:
        return None
    index = table.find([column]) if column else None
    if index is None:
        problem = f"has no column `{column}`" if column else "is a table"
        raise InputError(f"{path}: {problem}; name the one to translate with --column: {_headings(table)}")
    if table.sheet is None:
        return DelimitedColumn(path, encoding, table, index)
    if format_suffix(path) not in (".xlsx", ".xlsm"):
        raise InputError(f"{path}: only .xlsx workbooks can be written back as they were; save it as one")
    return WorkbookColumn(path, table, index)


def _headings(table: Table) -> str:
    return ", ".join(" ".join(heading.split())[:40] for heading in table.header[:20]) or "it has none"
