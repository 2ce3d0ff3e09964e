"""A user's dictionary."""

from pathlib import Path

from ...errors import InputError
from ...text.cleaning import clean_text
from .lines import read_lines


def read_word_list(path: str | Path, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The first two cells of each line. Tabs part the cells or, on a line with none, commas, semicolons or spaces."""
    entries = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            cells = line.split(next((mark for mark in "\t,;" if mark in line), None))
            if len(cells) < 2:
                raise InputError(f"{path}, line {number}: expected a word, a tab and its translation")
            entries.append((clean_text(cells[0]).strip('"'), clean_text(cells[1]).strip('"')))
    return entries
