"""Corpora as `datasets.Dataset`s, for users' own code. Training reads the same sources through `Corpora`."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow
from datasets import Dataset

from .pairs import Pair, filled_captions, pair_by_line, pair_by_picture, pair_by_row
from .readers.captions import Caption
from .readers.columns import table_languages
from .readers.encodings import Encoding
from .readers.sources import Source, open_corpus, open_sheet


def read_corpus(
    source: Source, encoding: Encoding = "utf-8", image_list: str | Path | None = None, language: str | None = None
) -> Dataset:
    """One language's captions, in the columns `text` and `image` (a name or None).

    Args:
        source: A file, a folder, `hf:OWNER/NAME` or a data set.
        encoding: That of a text file without a byte-order mark.
        image_list: A file that names a picture for each line, in place of those that the source names.
        language: The code that heads the column to read, in a table with several languages.
    """
    return _dataset(filled_captions([open_corpus(source, encoding, language, image_list)], language), Caption._fields)


def read_parallel(
    first: Source, second: Source | None = None, encoding: Encoding = "utf-8", languages: Sequence[str] | None = None
) -> Dataset:
    """Translations, in the columns `first`, `second` and `image`.

    Args:
        first: The first language's source, or a table with a column for each language or a `translation` column.
        second: The second language's source, which pairs with `first` by line. None if `first` holds both.
        encoding: That of text files without a byte-order mark, or one for each of `languages`.
        languages: The two codes. By default, those that head the columns of a table, from left to right.
    """
    if second is None:
        sheet = open_sheet(first, encoding, languages or ())
        return _dataset(pair_by_row(sheet, languages or table_languages(sheet)), Pair._fields)
    codes = languages or (None, None)
    pairs = pair_by_line(open_corpus(first, encoding, codes[0]), open_corpus(second, encoding, codes[1]), codes)
    return _dataset(pairs, Pair._fields)


def read_comparable(
    first: Source, second: Source, encoding: Encoding = "utf-8", languages: Sequence[str] | None = None
) -> tuple[Dataset, Dataset]:
    """Two corpora about the same pictures. A picture that they share has the same name in both.

    Args:
        first: The first language's source.
        second: The second's.
        encoding: That of text files without a byte-order mark, or one for each of `languages`.
        languages: The two codes, if they head the columns of captions or choose the encodings.
    """
    codes = languages or (None, None)
    left, right = pair_by_picture(
        [open_corpus(first, encoding, codes[0])], [open_corpus(second, encoding, codes[1])], codes
    )
    return _dataset(left, Caption._fields), _dataset(right, Caption._fields)


def _dataset(rows: Sequence[tuple[str | None, ...]], columns: Sequence[str]) -> Dataset:
    arrays = [pyarrow.array(column, pyarrow.string()) for column in zip(*rows, strict=True)]
    return Dataset(pyarrow.table(arrays, names=list(columns)))
