"""Human evaluation (section 5.4 of the paper): a blinded sheet for raters, and the key that unblinds it."""

import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from ..errors import InputError
from ..text.languages import text_direction

BEST = 10  # Ratings run from 0 to this.
CRITERIA = {
    "completeness": f"How much of the source's meaning is there? 0: none. {BEST}: all.",
    "ambiguity": f"How unclear or open to misreading is it? 0: not at all. {BEST}: wholly. Lower is better.",
    "fluency": f"How natural and coherent is it as a sentence of its language? 0: unreadable. {BEST}: flawless.",
}
_WIDTHS = {"item": 13, "source": 48, "reference": 48, "translation": 48, **dict.fromkeys(CRITERIA, 15)}


def export_sheet(
    systems: Mapping[str, Sequence[str]],
    sources: Sequence[str],
    references: Sequence[str] | None,
    folder: Path,
    sentences: int = 100,
    seed: int = 0,
) -> tuple[Path, Path]:
    """Write `sheet.xlsx` and `key.json`. A sentence's translations stay together, in a new order each time."""
    sheet_path, key_path = folder / "sheet.xlsx", folder / "key.json"
    if sheet_path.exists() or key_path.exists():
        raise InputError(f"{folder} already holds a sheet or a key, which ratings may depend on; choose another --out")
    lines = [line for line, source in enumerate(sources) if source.strip()]
    if not lines:
        raise InputError("the source is empty, so there is nothing to rate")
    generator = random.Random(seed)
    order = [
        (line, system)
        for line in generator.sample(lines, min(sentences, len(lines)))
        for system in generator.sample(list(systems), len(systems))
    ]
    # Items carry a mark of their export, so that a wrong key is noticed.
    mark = hashlib.sha256(repr([(line, system, systems[system][line]) for line, system in order]).encode()).hexdigest()
    items = {f"#{mark[:5]}-{number}": place for number, place in enumerate(order, 1)}
    rows = [
        [item, sources[line], references[line] if references else "", systems[system][line]]
        for item, (line, system) in items.items()
    ]
    key = {"systems": list(systems), "items": {item: [line + 1, system] for item, (line, system) in items.items()}}
    folder.mkdir(parents=True, exist_ok=True)
    _workbook(rows, has_references=bool(references)).save(sheet_path)
    key_path.write_text(json.dumps(key, ensure_ascii=False), encoding="utf-8")
    return sheet_path, key_path


def _workbook(rows: list[list[str]], has_references: bool) -> Workbook:
    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Ratings", "A2"
    sheet.append(list(_WIDTHS))
    for heading, width in zip(sheet[1], _WIDTHS.values(), strict=True):
        heading.font = Font(bold=True)
        column = sheet.column_dimensions[heading.column_letter]
        column.width, column.hidden = width, heading.value == "reference" and not has_references
    for number, row in enumerate(rows, 2):
        for place, text in enumerate(row, 1):
            _set_text(sheet.cell(number, place), text)
    allowed = DataValidation("decimal", "0", str(BEST), showErrorMessage=True, error=f"Rate from 0 to {BEST}.")
    allowed.add(f"E2:G{len(rows) + 1}")
    sheet.add_data_validation(allowed)

    guide = book.create_sheet("Guide")
    guide.column_dimensions["A"].width = 15
    for criterion in CRITERIA.items():
        guide.append(criterion)
    return book


def _set_text(cell: Cell, text: str) -> None:
    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
    # openpyxl takes "=..." for a formula. The format and the prefix keep it text when a rater edits the cell, too.
    cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", True
    is_rtl = text_direction(text) == "rtl"
    cell.alignment = Alignment("right" if is_rtl else "left", "top", wrap_text=True, readingOrder=2 if is_rtl else 1)
