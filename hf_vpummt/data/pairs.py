"""The checks that make tables into a corpus: that there is text, and that two languages pair by line or picture."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..vision.names import NameIndex
from .readers.captions import Caption, sheet_captions, table_captions
from .readers.pairing import count_paired_lines
from .readers.tables import Table

Languages = Sequence[str | None]


class Pair(NamedTuple):
    """A sentence and its translation.

    Args:
        first: In the first language.
        second: In the second.
        image: The name of their picture, or None.
    """

    first: str
    second: str
    image: str | None


def filled_captions(tables: Sequence[Table], language: str | None = None) -> list[Caption]:
    """The captions that have text. A source without any is refused.

    Args:
        tables: One language's sources.
        language: Its code, which may head the column of captions.
    """
    captions = []
    for table in tables:
        filled = [caption for caption in table_captions(table, language) if caption.text]
        if not filled:
            raise InputError(f"{table.source}: holds no text; give a file with one caption a line or row")
        captions += filled
    return captions


def pair_by_line(first: Table, second: Table, languages: Languages = (None, None), split: str = "train") -> list[Pair]:
    """The lines that have text in both sources.

    Args:
        first: The first language's source.
        second: The second's.
        languages: Their codes, which may head the columns of captions.
        split: The rows to take from a source with a `split` column.
    """
    left = table_captions(first, languages[0], split)
    right = table_captions(second, languages[1], split)
    count_paired_lines((first.source, [text for text, _ in left]), (second.source, [text for text, _ in right]))
    return _filled_pairs(left, right, f"{first.source} and {second.source}")


def pair_by_row(sheet: Table, languages: Sequence[str], split: str = "train") -> list[Pair]:
    """The rows of a sheet that have text in both languages.

    Args:
        sheet: A table with a column for each language.
        languages: The two codes.
        split: The rows to take from a sheet with a `split` column.
    """
    columns = f"{sheet.source}: the columns {' and '.join(languages)}"
    return _filled_pairs(*sheet_captions(sheet, languages, split), columns)


def pair_by_picture(
    first: Sequence[Table], second: Sequence[Table], languages: Languages = (None, None)
) -> tuple[list[Caption], list[Caption]]:
    """Two corpora about the same pictures. A picture that they share gets the same name in both.

    Args:
        first: The first language's sources.
        second: The second's.
        languages: Their codes, which may head the columns of captions.
    """
    left = filled_captions(first, languages[0])
    right = filled_captions(second, languages[1])
    left_names = {name for _, name in left if name}
    right_names = {name for _, name in right if name}
    index = NameIndex(left_names)
    shared = {name: found for name in right_names if (found := index.find(name))}
    if not shared:
        raise InputError(
            f"{first[0].source} names {len(left_names):,} pictures and {second[0].source} {len(right_names):,}, "
            "with none in common; comparable files pair by picture, so use --mono for unrelated captions"
        )
    _refuse_same_text(left, right, f"{first[0].source} and {second[0].source}")
    return left, [Caption(text, name and shared.get(name, name)) for text, name in right]


def _filled_pairs(left: list[Caption], right: list[Caption], sources: str) -> list[Pair]:
    pairs = [Pair(a.text, b.text, a.image or b.image) for a, b in zip(left, right, strict=False) if a.text and b.text]
    if not pairs:
        raise InputError(f"{sources} have no line with text in both; fill some in, or check the files")
    _refuse_same_text(left, right, sources)
    return pairs


def _refuse_same_text(left: list[Caption], right: list[Caption], sources: str) -> None:
    if all(a.text == b.text for a, b in zip(left, right, strict=False)):
        raise InputError(f"{sources} hold the same text; give one for each language")
