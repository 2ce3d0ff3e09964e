"""Corpora for training, as `datasets.Dataset`s."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow
from datasets import Dataset

from ..errors import InputError
from ..vision.names import NameIndex
from .readers.sources import Caption, Source, describe, equal_lengths, read_captions


def read_corpus(source: Source, encoding: str = "utf-8", image_list: str | Path | None = None) -> Dataset:
    """One language's captions, in the columns `text` and `image` (a name or None)."""
    return _dataset(_with_text(source, encoding, image_list), Caption._fields)


def read_parallel(first: Source, second: Source, encoding: str = "utf-8") -> Dataset:
    """Translations paired by line, in the columns `first`, `second` and `image`."""
    left, right = read_captions(first, encoding), read_captions(second, encoding)
    if not equal_lengths([row.text for row in left], [row.text for row in right]):
        raise InputError(
            f"{describe(first)} has {len(left):,} lines but {describe(second)} has {len(right):,}; "
            "parallel files must match line for line"
        )
    pairs = [(a.text, b.text, a.image or b.image) for a, b in zip(left, right, strict=False) if a.text and b.text]
    if not pairs:
        raise InputError(f"{describe(first)} and {describe(second)}: no line has text in both; check the files")
    _refuse_same_text(first, second, left, right)
    return _dataset(pairs, ("first", "second", "image"))


def read_comparable(first: Source, second: Source, encoding: str = "utf-8") -> tuple[Dataset, Dataset]:
    """Two corpora about the same pictures. A picture that they share has the same name in both."""
    left, right = _with_text(first, encoding), _with_text(second, encoding)
    left_names, right_names = ({row.image for row in rows if row.image} for rows in (left, right))
    index = NameIndex(left_names)
    shared = {name: found for name in right_names if (found := index.find(name))}
    if not shared:
        raise InputError(
            f"{describe(first)} names {len(left_names):,} pictures and {describe(second)} {len(right_names):,}, "
            "with none in common; comparable files pair by picture, so use --mono for unrelated captions"
        )
    _refuse_same_text(first, second, left, right)
    right = [Caption(text, image and shared.get(image, image)) for text, image in right]
    return _dataset(left, Caption._fields), _dataset(right, Caption._fields)


def carries_pictures(corpus: Dataset) -> bool:
    """Whether a corpus names its pictures by absolute path, so that they need no folder."""
    return any(name and Path(name).is_absolute() for name in corpus.unique("image"))


def _with_text(source: Source, encoding: str, image_list: str | Path | None = None) -> list[Caption]:
    captions = [caption for caption in read_captions(source, encoding, image_list) if caption.text]
    if not captions:
        raise InputError(f"{describe(source)}: holds no text; give a file with one caption a line or row")
    return captions


def _refuse_same_text(first: Source, second: Source, left: list[Caption], right: list[Caption]) -> None:
    if all(a.text == b.text for a, b in zip(left, right, strict=False)):
        raise InputError(f"{describe(first)} and {describe(second)} hold the same text; give one for each language")


def _dataset(rows: Sequence[tuple[str | None, ...]], columns: Sequence[str]) -> Dataset:
    arrays = [pyarrow.array([row[index] for row in rows], pyarrow.string()) for index in range(len(columns))]
    return Dataset(pyarrow.table(arrays, names=list(columns)))
