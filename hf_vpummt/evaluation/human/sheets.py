"""Human evaluation (section 5.4 of the paper): a blinded sheet for raters, and the key that unblinds it."""

import hashlib
import io
import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from ...data.sheets import set_text
from ...errors import InputError
from ...runtime.atomic import write_atomically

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
    """Write `sheet.xlsx` and `key.json`. A sentence's translations stay together, in a new order each time.

    Args:
        systems: Each system's translations, by its name.
        sources: The sentences that they translate.
        references: To show beside them, or None.
        folder: Where to write. It must hold neither file yet.
        sentences: How many to sample.
        seed: For the sample and the order.
    """
    sheet_path = folder / "sheet.xlsx"
    key_path = folder / "key.json"
    if sheet_path.exists() or key_path.exists():
        raise InputError(f"{folder} already holds a sheet or a key, which ratings may depend on; choose another --out")
    lines = [line for line, source in enumerate(sources) if source.strip()]
    if not lines:
        raise InputError("the source is empty, so there is nothing to rate")

    generator = random.Random(seed)
    order = []
    for line in generator.sample(lines, min(sentences, len(lines))):
        order += [(line, system) for system in generator.sample(list(systems), len(systems))]
    # Items carry a mark of their export, so that a wrong key is noticed.
    contents = [(line, system, systems[system][line]) for line, system in order]
    mark = hashlib.sha256(repr(contents).encode()).hexdigest()[:5]

    rows = []
    items = {}
    for number, (line, system, translation) in enumerate(contents, 1):
        item = f"#{mark}-{number}"
        rows.append([item, sources[line], references[line] if references else "", translation])
        items[item] = [line + 1, system]

    workbook = io.BytesIO()
    _workbook(rows, has_references=bool(references)).save(workbook)
    write_atomically(key_path, json.dumps({"systems": list(systems), "items": items}, ensure_ascii=False).encode())
    write_atomically(sheet_path, workbook.getvalue())
    return sheet_path, key_path


def _workbook(rows: list[list[str]], has_references: bool) -> Workbook:
    book = Workbook()
    sheet = book.active
    sheet.title = "Ratings"
    sheet.freeze_panes = "A2"
    sheet.append(list(_WIDTHS))
    for heading, width in zip(sheet[1], _WIDTHS.values(), strict=True):
        heading.font = Font(bold=True)
        column = sheet.column_dimensions[heading.column_letter]
        column.width = width
        column.hidden = heading.value == "reference" and not has_references
    for number, row in enumerate(rows, 2):
        for place, text in enumerate(row, 1):
            set_text(sheet.cell(number, place), text)
    allowed = DataValidation("decimal", "0", str(BEST), showErrorMessage=True, error=f"Rate from 0 to {BEST}.")
    allowed.add(f"E2:G{len(rows) + 1}")
    sheet.add_data_validation(allowed)

    guide = book.create_sheet("Guide")
    guide.column_dimensions["A"].width = 15
    for criterion in CRITERIA.items():
        guide.append(criterion)
    return book
