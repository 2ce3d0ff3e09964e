"""Text files that may have no header: a caption on each line, perhaps with its picture's name before or after it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from ...errors import InputError
from ...vision.names import PICTURE_SUFFIXES, is_picture_name
from .delimited import DELIMITERS, Record, split_line, split_records
from .tables import IsHeading, Table, find_header, is_table, table_from_lines

_HAS_PICTURE_SUFFIX = re.compile("|".join(map(re.escape, PICTURE_SUFFIXES)), re.IGNORECASE)
_SAMPLED_LINES = 200
_LEAST_NAMED_SHARE = 0.1  # Below this, and without tabs, the lines are sentences that mention a file.


def read_text_table(path: Path, lines: Sequence[str], is_heading: IsHeading) -> Table | None:
    """The table in a text file, whatever its suffix. None if each line is a caption and nothing more.

    Args:
        path: The file.
        lines: Its lines.
        is_heading: Tells the headings that a header is known by.
    """
    if not any(map(str.strip, lines)):
        return None
    start, delimiter = find_header(path, lines, is_heading)
    header = split_line(lines[start], delimiter)
    known = sum(map(is_heading, header))
    if known > 1 or (known and (is_table(path) or (delimiter == "\t" and len(header) > 1))):
        return table_from_lines(path, lines, is_heading)
    layout = _find_names(lines)
    if layout and not _starts_with_header(lines, *layout):
        delimiter, name_column = layout
        if delimiter == " ":
            records = [Record(number, line.split()) for number, line in enumerate(lines, 1)]
        else:
            records = list(split_records(lines, delimiter, path))
        if is_table(path) and name_column >= 0:
            records = list(dropwhile(_is_title, records))
        return table_without_header(path, records, name_column, delimiter)
    return table_from_lines(path, lines, is_heading) if layout or is_table(path) else None


def table_without_header(path: str | Path, records: Sequence[Record], name_column: int, delimiter: str) -> Table:
    """Captions and pictures from rows of a name, a caption and perhaps columns of numbers.

    Args:
        path: The file, for messages.
        records: Its rows.
        name_column: The index of the cell that names the picture, or -1 for the last.
        delimiter: What parted the cells. It is put back where it cut a caption.
    """
    rows = [_take_name(cells, name_column, delimiter) for _, cells in records]
    named = [cells for cells, name in rows if name]
    numbers = set() if delimiter == " " else _number_columns(named)
    pieces = [[cell for index, cell in enumerate(cells) if not (name and index in numbers)] for cells, name in rows]
    widths = {sum(map(bool, cells)) for cells, (_, name) in zip(pieces, rows, strict=True) if name}
    if delimiter != " " and min(widths) > 1:
        raise InputError(
            f"{path}: has several columns of text and no header; add a first line that heads them `image` and `text`"
        )
    texts = [delimiter.join(cells).strip(delimiter) for cells in pieces]
    names = [name for _, name in rows]
    return Table(str(path), ["text", "image"], list(zip(texts, names, strict=True)), [line for line, _ in records])


def _find_names(lines: Sequence[str]) -> tuple[str, int] | None:
    """The delimiter and the column under which most lines name a picture, if enough do."""
    candidates = list(filter(_HAS_PICTURE_SUFFIX.search, lines))
    votes: Counter[tuple[str, int]] = Counter()
    for line in candidates[:_SAMPLED_LINES]:
        votes.update(_name_places(line))
    if not votes:
        return None
    (delimiter, column), count = votes.most_common(1)[0]
    named = len(candidates) * count / min(len(candidates), _SAMPLED_LINES)
    is_common = named >= _LEAST_NAMED_SHARE * sum(map(bool, lines))
    return (delimiter, column) if is_common or delimiter == "\t" else None


def _name_places(line: str) -> list[tuple[str, int]]:
    """Where a line may name its picture. A cell that holds another delimiter is likely more than a name."""
    places = []
    for delimiter in DELIMITERS:
        cells = split_line(line, delimiter)
        for index, cell in enumerate(cells):
            if len(cells) > 1 and is_picture_name(cell) and (delimiter == "\t" or "\t" not in cell):
                places.append((delimiter, -1 if index == len(cells) - 1 else index))
    words = line.split()
    if len(words) > 1 and not any(delimiter == "\t" for delimiter, _ in places):
        if is_picture_name(words[0]):
            places.append((" ", 0))
        elif is_picture_name(words[-1]) and words[-2][-1] in ".!?。؟":  # A sentence may end in a file's name.
            places.append((" ", -1))
    return places


def _starts_with_header(lines: Sequence[str], delimiter: str, name_column: int) -> bool:
    """Whether the first line is a few single words, with no picture's name among them."""
    cells = split_line(next(filter(str.strip, lines)), delimiter)
    are_words = all(re.fullmatch(r"[^\W\d]\w*( \w+)?", cell.strip()) for cell in cells)
    return delimiter != " " and len(cells) > max(name_column, 1) and are_words


def _is_title(record: Record) -> bool:
    """In a spreadsheet's export, a row with nothing past its first cell holds no caption."""
    return not any(record.cells[1:]) and not is_picture_name(record.cells[0])


def _take_name(cells: list[str], column: int, delimiter: str) -> tuple[list[str], str | None]:
    """The other cells, and the name if the row has one."""
    if len(cells) <= max(column, 0):
        return cells, None
    if not is_picture_name(cells[column]) and not (delimiter == "\t" and len(cells) > 1):
        return cells, None
    others = list(cells)
    name = others.pop(column)
    return others, name


def _number_columns(rows: Sequence[list[str]]) -> set[int]:
    """Those that only count the rows or a picture's captions."""
    width = min(map(len, rows))
    numbers = {index for index in range(width) if all(cells[index].strip().isdecimal() for cells in rows)}
    return numbers if len(numbers) < width else set()
