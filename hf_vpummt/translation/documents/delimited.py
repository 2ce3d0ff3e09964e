"""A column of a CSV or TSV file."""

import re
from pathlib import Path

from ...data.readers.tables import Table
from .base import TextDocument

FORMULA_STARTS = ("=", "+", "-", "@")

_QUOTED = re.compile(r' *"(?:[^"]|"")*"')


class DelimitedColumn(TextDocument):
    """A cell that holds a formula is left alone, and no translation becomes one.

    Args:
        path: The file.
        encoding: Its encoding, unless it has a byte-order mark.
        table: Its cells.
        column: Which to translate, from 0.
    """

    def __init__(self, path: str | Path, encoding: str, table: Table, column: int) -> None:
        super().__init__(path, encoding)
        self.delimiter = table.delimiter or ","
        self.unquoted = re.compile(f"[^{re.escape(self.delimiter)}\r\n]*")
        line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.content))]
        for line, row in zip(table.lines or [], table.rows, strict=True):
            start = end = line_starts[line - 1]
            text = "" if row[column].startswith("=") else row[column]
            if text:
                for cell in row[:column]:
                    start = self._end_of(cell, start) + 1
                end = self._end_of(text, start)
            self.add(text, line, start, end)

    def format(self, translation: str, original: str) -> str:
        if translation.startswith(FORMULA_STARTS):
            translation = f"'{translation}"
        specials = f"{self.delimiter}\r\n" + ("" if self.delimiter == "\t" else '"')  # Tab files seldom quote.
        if _QUOTED.fullmatch(original) or translation.startswith('"') or any(map(translation.__contains__, specials)):
            return '"' + translation.replace('"', '""') + '"'
        return translation

    def _end_of(self, cell: str, start: int) -> int:
        plain = self.unquoted.match(self.content, start)
        quoted = _QUOTED.match(self.content, start)
        return quoted.end() if quoted and plain and plain[0] != cell else start + len(plain[0] if plain else "")
