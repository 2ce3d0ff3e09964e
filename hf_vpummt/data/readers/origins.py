"""Where each caption was read, so that a report can name its file and line."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ...text.cleaning import clean_text
from .cells import as_text, caption_items
from .tables import Table


class Origins:
    """Keeps each source's column of captions, and searches it only when asked."""

    def __init__(self) -> None:
        self._columns: dict[str, list[tuple[Table, list[Any]]]] = defaultdict(list)

    def add(self, language: str, table: Table, column: int) -> None:
        """Note a source.

        Args:
            language: The code of the captions' language.
            table: The source.
            column: The one that holds the captions.
        """
        self._columns[language].append((replace(table, rows=[]), table.column(column)))

    def places(self, language: str, texts: Collection[str]) -> dict[str, list[str]]:
        """Every file and line that holds each of some captions.

        Args:
            language: The code of their language.
            texts: The captions, cleaned.
        """
        places: dict[str, list[str]] = {text: [] for text in texts}
        for table, cells in self._columns[language] if places else ():
            for row, cell in enumerate(cells):
                for item in caption_items(cell, table):
                    if (text := clean_text(as_text(item, table, row))) in places:
                        places[text].append(table.place(row))
        return places
