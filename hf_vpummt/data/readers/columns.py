"""Which column of a table holds the captions, which the pictures, and which languages it has."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

import langcodes

from ...errors import InputError
from ...text.language_names import language_name
from ...vision.names import is_picture_name
from .tables import Table, heading_key

TEXT_HEADINGS = ("text", "caption", "captions", "sentence", "sentences", "description", "descriptions", "raw")
PICTURE_HEADINGS = (
    *("image", "file_name", "filename", "image_name", "image_path", "image_id"),
    *("picture", "img", "photo", "image_file"),
)
TRANSLATION = "translation"  # a column of {language: text}, as on the Hub

_COMMENT = "comment"  # Flickr30k's heading for captions, and everyone else's for remarks
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(_[a-z\d]{2,4})*")
# Valid language codes that, as headings, usually mean something else.
_USUALLY_NO_LANGUAGE = {"id", "no", "nr", "idx", "img", "key", "num", "pos", "ref", "row", "src", "tag", "tgt", "url"}
_SAMPLED_CELLS = 50


def is_corpus_heading(cell: str, languages: Iterable[str | None] = ()) -> bool:
    """Whether a cell is a heading of captions or of pictures.

    Args:
        cell: Its text.
        languages: Those whose codes count as headings.
    """
    key = heading_key(cell)
    known = (*TEXT_HEADINGS, *PICTURE_HEADINGS, TRANSLATION, _COMMENT)
    return key in known or any(key in _language_headings(language) for language in languages if language)


def names_language(cell: str, language: str) -> bool:
    """Whether a cell can head a language's column: by its code, or by its name in English.

    Args:
        cell: Its text.
        language: The code.
    """
    return heading_key(cell) in _language_headings(language)


def is_language_heading(cell: str) -> bool:
    """Whether a cell is a language code.

    Args:
        cell: Its text.
    """
    key = heading_key(cell)
    return bool(_LANGUAGE_CODE.fullmatch(key)) and langcodes.tag_is_valid(key)


def table_languages(table: Table) -> list[str]:
    """The two languages that a sheet has columns for.

    Args:
        table: The sheet.
    """
    codes = [code for index, code in enumerate(table.header) if is_language_heading(code) and _has_words(table, index)]
    if len(codes) > 2:
        codes = [code for code in codes if heading_key(code) not in _USUALLY_NO_LANGUAGE]
    if len(codes) != 2 or set(map(heading_key, codes)) <= _USUALLY_NO_LANGUAGE:
        raise InputError(
            f"{table.place()}: cannot tell the two languages from {_listed(table)}; head two filled columns with "
            f"their codes, or choose among them, as in en={table.source},ug={table.source}"
        )
    return [_as_code(code) for code in codes]


def language_column(table: Table, language: str) -> int:
    """The column of a sheet that holds one language.

    Args:
        table: The sheet.
        language: Its code.
    """
    column = table.find(_language_headings(language))
    if column is None:
        raise InputError(f"{table.place()}: no `{language}` column among {_listed(table)}; head its column so")
    return column


def text_column(table: Table, language: str | None = None) -> int:
    """The column of captions.

    Args:
        table: A corpus.
        language: The captions' language, whose code may head the column.
    """
    own = _language_headings(language) if language else ()
    column = table.find([*TEXT_HEADINGS, *own] if language in _USUALLY_NO_LANGUAGE else [*own, *TEXT_HEADINGS])
    if column is not None:
        return column
    column = table.find([_COMMENT])
    if column is None:
        raise InputError(f"{table.place()}: no `text` column among {_listed(table)}; give the captions that heading")
    for other, heading in enumerate(table.header):
        if other != column and not is_corpus_heading(heading) and _has_words(table, other):
            raise InputError(
                f"{table.place()}: the captions may be under `{heading}` or under `{table.header[column]}`; "
                "head their column `text`"
            )
    return column


def picture_column(table: Table) -> int | None:
    """The column of pictures: one with a known heading, or else the one that holds the names of picture files.

    Args:
        table: A corpus.
    """
    column = table.find(PICTURE_HEADINGS)
    if column is not None and sample_cells(table, column):
        return column
    named = [index for index in range(len(table.header)) if _mostly(map(_is_picture, sample_cells(table, index)))]
    if len(named) > 1:
        first, second = (table.header[index] for index in named[:2])
        raise InputError(f"{table.place()}: both `{first}` and `{second}` name pictures; head the right one `image`")
    return named[0] if named else column


def sample_cells(table: Table, column: int) -> list[Any]:
    """The first cells of a column that are not empty.

    Args:
        table: Any table.
        column: Its index.
    """
    cells = (row[column] for row in table.rows)
    return list(islice((cell for cell in cells if cell is not None and str(cell).strip()), _SAMPLED_CELLS))


@cache
def _language_headings(language: str) -> tuple[str, ...]:
    code = heading_key(language)
    after_text = [f"{text}_{code}" for text in TEXT_HEADINGS]
    before_text = [f"{code}_{text}" for text in TEXT_HEADINGS]
    return code, *after_text, *before_text, heading_key(language_name(language))


def _as_code(heading: str) -> str:
    language, dash, rest = heading.strip().replace("_", "-").partition("-")
    return language.lower() + dash + rest


def _has_words(table: Table, column: int) -> bool:
    cells = sample_cells(table, column)
    return _mostly(any(map(str.isalpha, str(cell))) and not _is_picture(cell) for cell in cells)


def _is_picture(cell: Any) -> bool:
    return isinstance(cell, str) and is_picture_name(cell)


def _mostly(verdicts: Iterable[bool]) -> bool:
    verdicts = list(verdicts)
    return 2 * sum(verdicts) > len(verdicts)


def _listed(table: Table) -> str:
    return str(table.header)[:200]
