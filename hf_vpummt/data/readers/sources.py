"""Any source of captions as a table."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from ...errors import InputError
from ...vision.names import is_picture_name
from .cells import as_mapping, as_text, unguard_formula
from .columns import TRANSLATION, is_corpus_heading, is_language_heading, picture_column, text_column
from .delimited import Record
from .encodings import Encoding, encoding_of
from .json_files import read_json
from .lines import WORKBOOK_SUFFIXES, format_suffix, read_lines
from .pairing import count_paired_lines, read_picture_list
from .plain_text import read_text_table, table_without_header
from .review import reviewed
from .tables import IsHeading, Table, read_table

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)

Source = Union[str, Path, "Dataset"]

_METADATA_FILES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def open_corpus(
    source: Source, encoding: Encoding = "utf-8", language: str | None = None, image_list: str | Path | None = None
) -> Table:
    """One language's source, with a row for each of its rows or lines.

    Args:
        source: A file, a folder, `hf:OWNER/NAME` or a data set.
        encoding: Of text files, or of each language's.
        language: That of the captions. It chooses the encoding, and the column if its code heads one.
        image_list: A file that names a picture for each row, in place of those that the source names.
    """
    table = _open(source, encoding_of(encoding, language), lambda cell: is_corpus_heading(cell, [language]))
    if image_list is None and table.header == ["text"] and not table.header_line and table.lines is not None:
        image_list = _list_beside(Path(table.source))
    if image_list is None:
        return table
    texts = table.column(text_column(table, language))
    names = read_picture_list(image_list, encoding_of(encoding))
    count_paired_lines((table.source, texts), (image_list, names))
    return replace(table, header=["text", "image"], rows=list(zip_longest(texts, names[: len(texts)])))


def open_sheet(source: Source, encoding: Encoding = "utf-8", languages: Sequence[str] = ()) -> Table:
    """A source with a column for each language, or with a `translation` column.

    Args:
        source: A file, a folder, `hf:OWNER/NAME` or a data set.
        encoding: Of a text file.
        languages: The codes that head its columns, if they are known.
    """

    def is_heading(cell: str) -> bool:
        return is_corpus_heading(cell, languages) or (not languages and is_language_heading(cell))

    table = _open(source, encoding_of(encoding), is_heading)
    if table.delimiter:
        rows = [[unguard_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
        return replace(table, rows=rows)
    return table


def _open(source: Source, encoding: str, is_heading: IsHeading) -> Table:
    if not isinstance(source, str | os.PathLike):
        table = _arrow().read_dataset(source, "the data set")
    elif str(source).startswith("hf:"):
        table = _arrow().read_hub(str(source).removeprefix("hf:"))
    else:
        table = _read_path(Path(source).expanduser(), encoding, is_heading)
    return reviewed(_with_translation_columns(table))


def _read_path(path: Path, encoding: str, is_heading: IsHeading) -> Table:
    if path.is_dir():
        return _read_folder(path, encoding, is_heading)
    if not path.exists():
        raise InputError(f"{path}: no such file; check the path, or write hf:OWNER/NAME for a data set on the Hub")
    suffix = format_suffix(path)
    if suffix == ".parquet":
        return _arrow().read_parquet(path)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(path, encoding)
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook(path, is_heading)
    if suffix in (".html", ".htm", ".xml", ".tmx"):
        raise InputError(f"{path}: a {suffix} file holds markup; save the captions as plain text or CSV")
    lines = list(read_lines(path, encoding))
    table = read_text_table(path, lines, is_heading)
    return table or Table(str(path), ["text"], [(line,) for line in lines], range(1, len(lines) + 1))


def _read_workbook(path: Path, is_heading: IsHeading) -> Table:
    table = read_table(path, headings=is_heading)
    name_column = next((index for index, cell in enumerate(table.header) if is_picture_name(cell)), None)
    if name_column is None:
        return table
    records = [Record(line, list(cells)) for line, cells in enumerate([table.header, *table.rows], table.header_line)]
    return table_without_header(path, records, name_column, "\t")


def _read_folder(folder: Path, encoding: str, is_heading: IsHeading) -> Table:
    if (folder / "state.json").exists() or (folder / "dataset_dict.json").exists():
        return _arrow().read_saved(folder)
    for metadata in (parent / name for parent in (folder, folder / "train") for name in _METADATA_FILES):
        if metadata.exists():
            return _with_absolute_names(_read_path(metadata, encoding, is_heading), metadata.parent.resolve())
    raise InputError(f"{folder}: a folder without {' or '.join(_METADATA_FILES)}; name the file of captions")


def _with_absolute_names(table: Table, folder: Path) -> Table:
    column = picture_column(table)
    if column is None:
        return table
    rows = [list(row) for row in table.rows]
    for index, row in enumerate(rows):
        name = as_text(row[column], table, index).strip()
        row[column] = name and str(folder / name.replace("\\", "/"))
    return replace(table, rows=rows)


def _with_translation_columns(table: Table) -> Table:
    """A `translation` column of {language: text} becomes a column for each language."""
    column = table.find([TRANSLATION])
    if column is None:
        return table
    translations = list(map(as_mapping, table.column(column)))
    languages = list(dict.fromkeys(language for texts in translations for language in texts))
    rows = [[*row, *map(texts.get, languages)] for row, texts in zip(table.rows, translations, strict=True)]
    return replace(table, header=table.header + languages, rows=rows)


def _list_beside(path: Path) -> Path | None:
    unzipped = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    for image_list in (Path(f"{unzipped}.images"), unzipped.with_suffix(".images")):
        if image_list.is_file():
            logger.info(f"{path}: pictures named in {image_list}")
            return image_list
    return None


def _arrow() -> Any:
    from . import arrow  # `datasets` takes seconds to import.

    return arrow
