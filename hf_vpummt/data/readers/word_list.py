"""A user's dictionary: a sheet, or two words or phrases a line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...text.cleaning import clean_text
from .columns import is_language_heading
from .delimited import Record, split_line, split_records
from .lines import WORKBOOK_SUFFIXES, format_suffix, read_lines
from .tables import HEADER_WITHIN_LINES, heading_key, read_table

_DELIMITERS = "\t,;|"
_TYPED_MARKS = re.compile(r"\s*(?:=>|->|→|=|：)\s*|\s+[-–—]\s+|\s*:\s+")
_BETWEEN_SENSES = re.compile(r"[;；؛]| / ")
_GENERAL_HEADINGS = (("word", "translation"), ("term", "translation"), ("source", "target"), ("src", "tgt"))

Entry = tuple[str, str]


class WordSheet(NamedTuple):
    """A word list as its file has it.

    Args:
        headings: Those of the two columns, or None.
        entries: The two cells of each filled row.
    """

    headings: Entry | None
    entries: list[Entry]

    def pairs(self, languages: Sequence[str] | None = None, split_senses: bool = True) -> list[Entry]:
        """Each word or phrase with each of its translations, the first sense first.

        Args:
            languages: Two codes. Where they head the columns, each pair comes in this order.
            split_senses: Whether `Bank; Ufer` is two translations or one.
        """
        is_reversed = self.headings and list(map(heading_key, self.headings[::-1])) == _keys(languages)
        entries = [(second, first) for first, second in self.entries] if is_reversed else self.entries
        if not split_senses:
            return entries
        return [pair for first, second in entries for pair in product(_senses(first), _senses(second))]


def read_word_list(
    path: str | Path, encoding: str = "utf-8", languages: Sequence[str] | None = None, split_senses: bool = True
) -> list[Entry]:
    """Pairs of a word or phrase and its translation.

    Args:
        path: A CSV file, a workbook or plain text.
        encoding: That of a text file without a byte-order mark.
        languages: Two codes. Where they head columns, those are read, and each pair comes in this order.
        split_senses: Whether `Bank; Ufer` is two translations or one.
    """
    return read_word_sheet(path, encoding, languages).pairs(languages, split_senses)


def read_word_sheet(path: str | Path, encoding: str = "utf-8", languages: Sequence[str] | None = None) -> WordSheet:
    """The two columns under the languages' codes, or else the first two. Rows that are still empty are skipped.

    Args:
        path: A CSV file, a workbook or plain text.
        encoding: That of a text file without a byte-order mark.
        languages: Two codes that may head the columns.
    """
    records = _read_records(path, encoding, languages)
    headings = None
    for start, (_, cells) in enumerate(records[:HEADER_WITHIN_LINES]):
        if columns := _headed_columns(cells, languages, is_first=start == 0):
            headings = cells[columns[0]], cells[columns[1]]
            width = len(cells)
            records = records[start + 1 :]
            break
    else:
        columns = _first_columns(records)
        width = Counter(len(cells) for _, cells in records).most_common(1)[0][0] if records else 0
    entries = []
    for line, cells in records:
        if len(cells) < 2 and not headings:
            raise InputError(f"{path}, line {line}: expected a word, a tab and its translation")
        if any(map(str.isalpha, "".join(cells[max(width, 2) :]))):
            raise InputError(f"{path}, line {line}: more cells than the other rows; put a phrase in quotation marks")
        first, second = (cells[column] if column < len(cells) else "" for column in columns)
        if first and second and (first, second) != headings:
            entries.append((first, second))
    return WordSheet(headings, entries)


def _read_records(path: str | Path, encoding: str, languages: Sequence[str] | None) -> list[Record]:
    """The rows that are not blank, with clean cells."""
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        table = read_table(path, headings=languages or ())
        rows = list(enumerate([table.header, *table.rows], table.header_line))
    else:
        rows = _split(path, list(read_lines(path, encoding)))
    records = [Record(line, list(map(clean_text, cells))) for line, cells in rows]
    return [record for record in records if any(record.cells)]


def _split(path: str | Path, lines: list[str]) -> list[tuple[int, Sequence[str]]]:
    """By whatever parts the most lines: a delimiter, or a mark such as `=`."""
    parted = {delimiter: sum(len(split_line(line, delimiter)) > 1 for line in lines) for delimiter in _DELIMITERS}
    delimiter = max(parted, key=parted.__getitem__)
    marked = sum(bool(_TYPED_MARKS.search(line)) for line in lines)
    if marked >= parted[delimiter] and not (parted[delimiter] and delimiter == "\t"):
        return [(number, _typed_cells(line)) for number, line in enumerate(lines, 1)]
    rows: list[tuple[int, Sequence[str]]] = []
    for number, cells in split_records(lines, delimiter, path):
        rows.append((number, cells if len(cells) > 1 else _typed_cells(cells[0])))
    return rows


def _typed_cells(line: str) -> list[str]:
    """The cells of a line that was typed by hand. Spaces part them only where there are two words."""
    if _TYPED_MARKS.search(line):
        return _TYPED_MARKS.split(line, maxsplit=1)
    for delimiter in _DELIMITERS:
        if len(cells := split_line(line, delimiter)) > 1:
            return cells
    words = line.split()
    return words if len(words) > 1 and not any(map(str.isalpha, "".join(words[2:]))) else [line]


def _headed_columns(cells: list[str], languages: Sequence[str] | None, is_first: bool) -> list[int] | None:
    """The two columns, from left to right, if this row is a header."""
    keys = list(map(heading_key, cells))
    wanted = [_keys(languages), *(_GENERAL_HEADINGS if is_first else ())]
    if is_first and not languages:  # Three-letter codes are left out: `dog` and `cat` are two.
        wanted.append([key for key in keys if len(key) == 2 and key != "id" and is_language_heading(key)])
    for headings in wanted:
        if len(set(headings)) == 2 and set(headings) <= set(keys):
            return sorted(map(keys.index, set(headings)))
    return None


def _first_columns(records: list[Record]) -> list[int]:
    """The first two that have words in them, past any that are empty or number the rows."""
    width = max((len(cells) for _, cells in records), default=0)
    for start in range(width - 2):
        if any(map(str.isalpha, "".join(cells[start] for _, cells in records if start < len(cells)))):
            return [start, start + 1]
    return [max(width - 2, 0), max(width - 1, 1)]


def _senses(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, _BETWEEN_SENSES.split(cell))))


def _keys(languages: Sequence[str] | None) -> list[str]:
    return list(map(heading_key, languages or ()))
