"""What a cell holds, whatever type its source gave it."""

import ast
import json
import re
from typing import Any

from ...errors import InputError
from .lines import MAX_LINE_CHARACTERS
from .tables import Table

_FORMULA = re.compile(r"'*\s*[=+\-@]")  # with any apostrophes of its own, so that a guard can be told from them
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# As pandas and JSON write a list of strings, and as NumPy does, without commas.
_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_QUOTED.pattern})[\s,]*+)*+\]\s*")


def as_text(cell: Any, table: Table, row: int) -> str:
    """One caption or name. An empty cell gives "".

    Args:
        cell: Its value.
        table: Its table, for messages.
        row: The index of its row.
    """
    if not isinstance(cell, str):
        if cell is None or cell != cell:  # NaN is a data frame's empty cell.
            return ""
        if isinstance(cell, int | float):
            return str(cell).removesuffix(".0")  # An id column with empty cells is one of floats.
        problem = f"holds a {type(cell).__name__}; give each caption and picture name as a string"
    elif len(cell) > MAX_LINE_CHARACTERS:
        problem = f"longer than {MAX_LINE_CHARACTERS:,} characters; put one sentence or paragraph in each row"
    elif not cell.isascii() and re.search("[\ud800-\udfff]", cell):  # JSON can spell it; nothing later accepts it.
        problem = "holds half of a surrogate pair; repair or remove that character"
    else:
        return cell
    raise InputError(f"{table.place(row)}: {problem}")


def as_list(cell: Any) -> list[Any]:
    """The items of a list, also of one that was written out as text. Any other cell is a list of one.

    Args:
        cell: Its value.
    """
    if isinstance(cell, str) and "[" in cell and _LIST.fullmatch(cell):
        items = list(map(_literal, _QUOTED.findall(cell)))
        return [cell] if None in items else items
    return cell if isinstance(cell, list) else [cell]


def caption_items(cell: Any, table: Table) -> list[Any]:
    """The captions in a cell. In plain text, brackets are part of a sentence.

    Args:
        cell: Its value.
        table: Its table.
    """
    is_plain_text = table.lines is not None and not table.header_line
    return [cell] if is_plain_text else as_list(cell)


def as_mapping(cell: Any) -> dict[str, Any]:
    """The dictionary in a cell, also one that was written out as text. Any other cell gives an empty one.

    Args:
        cell: Its value.
    """
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        cell = _literal(cell.strip())
    return {str(key): value for key, value in cell.items()} if isinstance(cell, dict) else {}


def guard_formula(text: str) -> str:
    """A CSV file's cell that a spreadsheet will not run: an apostrophe goes before `=`, `+`, `-` and `@`.

    Args:
        text: Any text.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(cell: str) -> str:
    """The text that `guard_formula` was given.

    Args:
        cell: Of a CSV file.
    """
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None
