"""A user's dictionary: a sheet, or two words or phrases a line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...text.cleaning import clean_text
from .cells import unguard_formula
from .columns import is_language_heading, names_language
from .delimited import Record, split_line, split_records
from .lines import WORKBOOK_SUFFIXES, format_suffix, read_lines
from .review import is_review_heading, reviewed
from .tables import HEADER_WITHIN_LINES, IsHeading, Table, find_header, heading_key, is_table, read_table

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

    def names(self, languages: Sequence[str]) -> bool:
        """Whether the headings say which column is which language.

        Args:
            languages: Two codes.
        """
        return any(names_language(heading, code) for heading, code in product(self.headings or (), languages))

    def pairs(self, languages: Sequence[str] | None = None, split_senses: bool = True) -> list[Entry]:
        """Each word or phrase with each of its translations, the first sense first.

        Args:
            languages: Two codes. Where they head the columns, each pair comes in this order.
            split_senses: Whether `Bank; Ufer` is two translations or one.
        """
        is_reversed = self.headings and languages and all(map(names_language, self.headings[::-1], languages))
        entries = [(second, first) for first, second in self.entries] if is_reversed else self.entries
        if not split_senses:
            return entries
        return [pair for first, second in entries for pair in product(_senses(first), _senses(second))]


def read_word_list(path: str | Path, encoding: str = "utf-8", languages: Sequence[str] | None = None) -> list[Entry]:
    """Pairs of a word or phrase and its translation.

    Args:
        path: A CSV file, a workbook or plain text.
        encoding: That of a text file without a byte-order mark.
        languages: Two codes. Where they head columns, those are read, and each pair comes in this order.
    """
    return read_word_sheet(path, encoding, languages).pairs(languages)


def read_word_sheet(path: str | Path, encoding: str = "utf-8", languages: Sequence[str] | None = None) -> WordSheet:
    """The two columns under the languages' codes, or else the first two.

    Rows that are still empty are skipped, and so are the program's own guesses that nobody has confirmed.

    Args:
        path: A CSV file, a workbook or plain text.
        encoding: That of a text file without a byte-order mark.
        languages: Two codes that may head the columns.
    """
    records = read_records(path, encoding, languages or ())
    for start, (_, cells) in enumerate(records[:HEADER_WITHIN_LINES]):
        if columns := _headed_columns(cells, languages or (), is_first=start == 0):
            table = reviewed(_table(path, records[start], records[start + 1 :]))
            headings = cells[columns[0]], cells[columns[1]]
            return WordSheet(headings, [entry for entry in _filled(table.rows, columns) if entry != headings])
    if not records:
        return WordSheet(None, [])
    _refuse_other_languages(path, records, languages or ())
    width = max(2, Counter(len(cells) for _, cells in records).most_common(1)[0][0])
    for record in records:
        if len(record.cells) < 2:
            raise InputError(f"{path}, line {record.line}: expected a word, a tab and its translation")
        _check_width(path, record, width)
    return WordSheet(None, _filled([cells for _, cells in records], _first_columns(records)))


def read_records(path: str | Path, encoding: str, languages: Sequence[str]) -> list[Record]:
    """The rows that are not blank, with clean cells.

    Args:
        path: A CSV file, a workbook or plain text.
        encoding: That of a text file without a byte-order mark.
        languages: Codes that may head the columns.
    """

    def is_heading(cell: str) -> bool:
        return is_review_heading(cell) or any(names_language(cell, language) for language in languages)

    if format_suffix(path) in WORKBOOK_SUFFIXES:
        table = read_table(path, headings=is_heading)
        rows = list(enumerate([table.header, *table.rows], table.header_line))
    else:
        split = _split(path, list(read_lines(path, encoding)), is_heading)
        rows = [(line, list(map(unguard_formula, cells))) for line, cells in split]
    records = [Record(line, list(map(clean_text, cells))) for line, cells in rows]
    return [record for record in records if any(record.cells)]


def _split(path: str | Path, lines: list[str], is_heading: IsHeading) -> list[tuple[int, Sequence[str]]]:
    """As the header is parted, or else by whatever parts the most lines: a delimiter, or a mark such as `=`."""
    if not lines:
        return []
    start, delimiter = find_header(path, lines, is_heading)
    if sum(map(is_heading, split_line(lines[start], delimiter))) < 2:
        parted = {mark: sum(len(split_line(line, mark)) > 1 for line in lines) for mark in _DELIMITERS}
        delimiter = max(parted, key=parted.__getitem__)
        marked = sum(bool(_TYPED_MARKS.search(line)) for line in lines)
        if marked >= parted[delimiter] and not (parted[delimiter] and delimiter == "\t"):
            return [(number, _typed_cells(line)) for number, line in enumerate(lines, 1)]
    elif len(split_line(lines[start], delimiter)) > 2 or is_table(path):  # One cell alone is a row yet to be filled.
        return list(split_records(lines, delimiter, path))
    rows: list[tuple[int, Sequence[str]]] = []
    for number, cells in split_records(lines, delimiter, path):
        rows.append((number, cells if len(cells) > 1 else _typed_cells(cells[0])))
    return rows


def _table(path: str | Path, header: Record, records: list[Record]) -> Table:
    width = len(header.cells)
    for record in records:
        _check_width(path, record, width)
    rows = [cells + [""] * (width - len(cells)) for _, cells in records]
    return Table(str(path), header.cells, rows, [line for line, _ in records], header.line)


def _filled(rows: Sequence[Sequence[str]], columns: Sequence[int]) -> list[Entry]:
    first, second = columns
    return [(row[first], row[second]) for row in rows if second < len(row) and row[first] and row[second]]


def _check_width(path: str | Path, record: Record, width: int) -> None:
    if any(map(str.isalpha, "".join(record.cells[width:]))):
        raise InputError(f"{path}, line {record.line}: more cells than the other rows; put a phrase in quotation marks")


def _refuse_other_languages(path: str | Path, records: list[Record], languages: Sequence[str]) -> None:
    """A header that is not of these two languages must not be read as an entry, nor its rows as theirs."""
    headers = [record for record in records[:HEADER_WITHIN_LINES] if any(map(is_review_heading, record.cells))]
    codes = _short_codes(records[0].cells)
    if len(codes) > 1 and any(names_language(code, language) for code in codes for language in languages):
        headers.append(records[0])
    if headers:
        wanted = " and ".join(languages) or "the languages' codes"
        raise InputError(f"{path}, line {headers[0].line}: has the headings {headers[0].cells}; head two with {wanted}")


def _typed_cells(line: str) -> list[str]:
    """The cells of a line that was typed by hand. Spaces part them only where there are two words."""
    if _TYPED_MARKS.search(line):
        return _TYPED_MARKS.split(line, maxsplit=1)
    for delimiter in _DELIMITERS:
        if len(cells := split_line(line, delimiter)) > 1:
            return cells
    words = line.split()
    return words if len(words) > 1 and not any(map(str.isalpha, "".join(words[2:]))) else [line]


def _headed_columns(cells: list[str], languages: Sequence[str], is_first: bool) -> list[int] | None:
    """The two columns, if this row is a header."""
    keys = list(map(heading_key, cells))
    wanted: list[Sequence[str]] = list(_GENERAL_HEADINGS) if is_first else []
    if languages:
        wanted.insert(0, [next((key for key in keys if names_language(key, code)), code) for code in languages])
    elif any(map(is_review_heading, cells)):
        wanted.append(list(filter(is_language_heading, keys)))
    elif is_first:
        wanted.append(_short_codes(cells))
    for headings in wanted:
        if len(set(headings)) == 2 and set(headings) <= set(keys):
            columns = list(map(keys.index, dict.fromkeys(headings)))
            return columns if headings in _GENERAL_HEADINGS else sorted(columns)
    return None


def _short_codes(cells: list[str]) -> list[str]:
    """Three-letter codes are left out: `dog` and `cat` are two."""
    return [key for key in map(heading_key, cells) if len(key) == 2 and key != "id" and is_language_heading(key)]


def _first_columns(records: list[Record]) -> list[int]:
    """The first two that have words in them, past any that are empty or number the rows."""
    width = max((len(cells) for _, cells in records), default=0)
    for start in range(width - 2):
        if any(map(str.isalpha, "".join(cells[start] for _, cells in records if start < len(cells)))):
            return [start, start + 1]
    return [max(width - 2, 0), max(width - 1, 1)]


def _senses(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, _BETWEEN_SENSES.split(cell))))
