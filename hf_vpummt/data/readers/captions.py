"""A table's rows as clean captions with their pictures."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import InputError
from ...text.cleaning import clean_text
from ...vision.names import without_caption_id
from .cells import as_text, caption_items
from .columns import language_column, picture_column, text_column
from .tables import Table

logger = logging.getLogger(__name__)

_SPLITS = {
    "train": ("train", "training", "restval"),
    "validation": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing"),
}
_SPLIT_OF = {spelling: split for split, spellings in _SPLITS.items() for spelling in spellings}


class Caption(NamedTuple):
    """One sentence of a corpus.

    Args:
        text: Cleaned, and empty where the source has none.
        image: Its picture's name, or None.
    """

    text: str
    image: str | None


def table_captions(table: Table, language: str | None = None, split: str = "train") -> list[Caption]:
    """Each caption in order. Empty ones are kept, so that sources can pair by line.

    Args:
        table: One language's corpus.
        language: Its code, which may head the column of captions.
        split: Where a `split` column has rows of this split, those of the others count as empty.
    """
    if not table.rows:
        return []
    rows = zip(_texts(table, text_column(table, language), split), _names(table), strict=True)
    return [Caption(text, name) for texts, name in rows for text in texts]


def sheet_captions(table: Table, languages: Sequence[str], split: str = "train") -> tuple[list[Caption], list[Caption]]:
    """Each language's captions in order, so that the two lists pair up. Empty ones are kept.

    Args:
        table: A sheet, with a column for each language.
        languages: The two codes.
        split: As for `table_captions`.
    """
    columns = [_texts(table, language_column(table, language), split) for language in languages]
    firsts: list[Caption] = []
    seconds: list[Caption] = []
    for row, (first, second, name) in enumerate(zip(*columns, _names(table), strict=True)):
        if not any(first) or not any(second):
            continue
        if len(first) != len(second):
            raise InputError(f"{table.place(row)}: lists {len(first)} and {len(second)} captions; give one pair a row")
        firsts += [Caption(text, name) for text in first]
        seconds += [Caption(text, name) for text in second]
    return firsts, seconds


def _texts(table: Table, column: int, split: str) -> Iterator[list[str]]:
    left_out = _rows_of_other_splits(table, split)
    for row, cell in enumerate(table.column(column)):
        items = caption_items(cell, table)
        yield ["" if row in left_out else clean_text(as_text(item, table, row)) for item in items]


def _names(table: Table) -> list[str | None]:
    column = picture_column(table)
    if column is None:
        return [None] * len(table.rows)
    names = (as_text(cell, table, row).strip() for row, cell in enumerate(table.column(column)))
    return [without_caption_id(name) or None for name in names]


def _rows_of_other_splits(table: Table, split: str) -> set[int]:
    column = table.find(["split"])
    if column is None:
        return set()
    splits = [_SPLIT_OF.get(str(cell).strip().lower()) for cell in table.column(column)]
    others = {row for row, found in enumerate(splits) if found not in (split, None)}
    if split not in splits and "train" in splits:
        raise InputError(f"{table.source}: its `split` column has no {split} rows; mark some, or give another file")
    if not others or split not in splits:
        return set()
    logger.info(f"{table.source}: leaving out {len(others):,} rows that are not of the {split} split")
    return others
