"""Corpora from MS-COCO-style captions, such as MS-COCO's own and STAIR's, and JaEnCOCO (Merritt et al. 2020)."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

from ...errors import InputError
from ..readers.captions import Caption, table_captions
from ..readers.sources import open_corpus
from .multi30k import AMBIGUOUS_COCO, Multi30k
from .output import Output
from .repositories import Repository

_COCO_NAME = re.compile(r"(?:.*/)?(?:COCO_[a-z]+\d{4}_)?(\d{12})\.jpg(?:#\d+)?")
_JAENCOCO_SETS = {"val": "ValidationData/validation", "test": "TestData/test"}


def read_coco(files: Mapping[str, Sequence[str]], multi30k: Multi30k, encoding: str) -> dict[str, list[Caption]]:
    """Each language's captions, without the pictures of Ambiguous COCO, which are for testing.

    Args:
        files: Each language's caption files.
        multi30k: It lists the pictures of Ambiguous COCO.
        encoding: Of the files, or of each language's.
    """
    names: dict[str, str] = {}  # The 2014 and 2017 releases name a picture differently: the first name met is kept.
    corpora: dict[str, list[Caption]] = {language: [] for language in files}
    for language, paths in files.items():
        for path in paths:
            rows = table_captions(open_corpus(path, encoding, language), language)
            captions = [(text, image) for text, image in rows if text and image]
            if not captions:
                raise InputError(
                    f"{path}: no caption names a picture; give a COCO file or a table with an image column"
                )
            corpora[language] += [Caption(text, names.setdefault(_identity(image), image)) for text, image in captions]
    if not any(map(_COCO_NAME.fullmatch, names.values())):
        return corpora
    held_out = {names.get(_identity(name)) for name in multi30k.pictures(AMBIGUOUS_COCO)}
    return {language: [row for row in rows if row.image not in held_out] for language, rows in corpora.items()}


def add_pairs(output: Output, corpora: Mapping[str, Sequence[Caption]], all_pairs: bool, seed: int) -> None:
    """Two corpora joined by picture and aligned by line: one random pair of captions a picture, or every pair.

    Args:
        output: Where the files are gathered.
        corpora: The two languages' captions.
        all_pairs: Whether to take every pair.
        seed: For the choice of one.
    """
    first, second = map(_by_picture, corpora.values())
    choose = random.Random(seed).choice
    pairs = []
    for picture in filter(second.__contains__, first):
        possible = list(product(first[picture], second[picture]))
        pairs += possible if all_pairs else [choose(possible)]
    if not pairs:
        counts = f"{len(first):,} and {len(second):,}"
        raise InputError(f"{' and '.join(corpora)} describe {counts} pictures, with none in common; check --captions")
    for side, language in enumerate(corpora):
        output.add_corpus(language, (pair[side] for pair in pairs), is_comparable=True)


def add_jaencoco(output: Output, jaencoco: Repository, multi30k: Multi30k) -> None:
    """`val` and `test`: Ambiguous COCO's English with its Japanese translations.

    Args:
        output: Where the files are gathered.
        jaencoco: The repository of the Japanese.
        multi30k: It holds the English.
    """
    english = multi30k.translations(AMBIGUOUS_COCO, "en")
    pictures = multi30k.pictures(AMBIGUOUS_COCO)
    rows = {str(number): row for number, row in enumerate(zip(english, pictures, strict=True), 1)}
    for name, prefix in _JAENCOCO_SETS.items():
        numbers = jaencoco.lines(f"{prefix}Index.txt")
        japanese = jaencoco.lines(f"{prefix}Data.ja")
        if len(numbers) != len(japanese) or not rows.keys() >= set(numbers):
            raise InputError(f"{prefix}Index.txt does not match its text; use commit {jaencoco.commit[:7]} of JaEnCOCO")
        texts = {"en": [rows[number][0] for number in numbers], "ja": japanese}
        output.add_aligned(name, texts, [rows[number][1] for number in numbers])


def _identity(name: str) -> str:
    return coco[1] if (coco := _COCO_NAME.fullmatch(name)) else name


def _by_picture(captions: Sequence[Caption]) -> dict[str | None, list[Caption]]:
    groups = defaultdict(list)
    for caption in captions:
        groups[caption.image].append(caption)
    return groups
