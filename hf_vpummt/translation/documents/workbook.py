"""A column of an Excel workbook.

Only that worksheet's XML is edited. Saving through a workbook library would lose charts and the values of formulas.
"""

import io
import posixpath
import zipfile
from collections.abc import Sequence
from pathlib import Path

from lxml import etree
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from ...data.readers.tables import Table
from ...errors import InputError
from .base import Document


class WorkbookColumn(Document):
    """Only cells of text are translated, and they stay text. Numbers, dates and formulas are left alone.

    Args:
        path: The workbook.
        table: The cells of one worksheet.
        column: Which to translate, from 0.
    """

    is_binary = True

    def __init__(self, path: str | Path, table: Table, column: int) -> None:
        self.lines = list(table.lines or [])
        try:
            self.archive = zipfile.ZipFile(io.BytesIO(Path(path).read_bytes()))
            self.part = self._find_part(table.sheet)
            self.sheet = self._parse(self.part)
            cells = {cell.attrib["r"]: cell for cell in self.sheet.iter("{*}c")}
        except (KeyError, zipfile.BadZipFile):
            raise InputError(f"{path}: not laid out as Excel writes a workbook; save it again as .xlsx") from None
        self.cells = [cells.get(f"{get_column_letter(column + 1)}{line}") for line in self.lines]
        self.texts = [
            text if _is_text(cell) else "" for text, cell in zip(table.column(column), self.cells, strict=True)
        ]

    def render(self, translations: Sequence[str]) -> bytes:
        for cell, text, translation in zip(self.cells, self.texts, translations, strict=True):
            if translation.strip() and translation != text.strip():
                _set_text(cell, translation)
        sheet = etree.tostring(self.sheet, encoding="UTF-8", xml_declaration=True, standalone=True)
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as result:
            for name in self.archive.namelist():
                result.writestr(name, sheet if name == self.part else self.archive.read(name))
        return content.getvalue()

    def _find_part(self, name: str | None) -> str:
        sheet = {sheet.get("name"): sheet for sheet in self._parse("xl/workbook.xml").iter("{*}sheet")}[name]
        link = {etree.QName(key).localname: value for key, value in sheet.items()}["id"]
        targets = {item.get("Id"): item.get("Target") for item in self._parse("xl/_rels/workbook.xml.rels")}
        return posixpath.normpath(posixpath.join("/xl", targets[link])).removeprefix("/")

    def _parse(self, part: str) -> etree._Element:
        return etree.fromstring(self.archive.read(part), etree.XMLParser(resolve_entities=False))


def _is_text(cell: etree._Element | None) -> bool:
    return cell is not None and cell.get("t") in ("s", "inlineStr", "str") and cell.find("{*}f") is None


def _set_text(cell: etree._Element, text: str) -> None:
    """As a string inside the cell, since other cells may share the one that it had."""
    namespace = etree.QName(cell).namespace
    cell[:] = []
    cell.set("t", "inlineStr")
    string = etree.SubElement(cell, etree.QName(namespace, "is"))
    etree.SubElement(string, etree.QName(namespace, "t")).text = ILLEGAL_CHARACTERS_RE.sub(" ", text)
