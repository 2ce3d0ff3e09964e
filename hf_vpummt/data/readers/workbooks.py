"""Excel and OpenDocument workbooks, as rows of text."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...errors import InputError


def read_worksheets(path: str | Path) -> dict[str, list[list[str]]]:
    """The rows of each visible worksheet that holds anything, from cell A1. A formula gives its saved value.

    Args:
        path: The workbook.
    """
    try:
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = {
                sheet.name: _cells(workbook, sheet.name)
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise InputError(f"{path}: not a whole workbook ({error}); save it again, with no password") from None
    return {name: [list(map(_as_text, row)) for row in rows] for name, rows in sheets.items() if rows}


def _cells(workbook: CalamineWorkbook, sheet: str) -> list[list[Any]]:
    return workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)


def _as_text(value: Any) -> str:
    """A workbook keeps every number as a float, so a picture's id would gain `.0`."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
