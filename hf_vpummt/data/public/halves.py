"""Unpaired corpora from a paired one: each language sees only one half of the pictures."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...vision.names import NameIndex
from ..readers.captions import Caption
from ..readers.lines import read_lines
from .output import Output


@dataclass(frozen=True)
class Split:
    """The languages of each half, and how the pictures are divided.

    Args:
        half_a: The languages that see the first half.
        half_b: Those that see the second.
        seed: For the shuffle of the sorted picture names.
        half_list: A file that names half A's pictures, in place of the shuffle.
    """

    half_a: Sequence[str]
    half_b: Sequence[str]
    seed: int = 0
    half_list: Path | None = None

    def __post_init__(self) -> None:
        if both := set(self.half_a) & set(self.half_b):
            raise InputError(f"{min(both)} is in both halves; give each language to --half-a or to --half-b")

    @property
    def languages(self) -> list[str]:
        """Those of both halves."""
        return [*self.half_a, *self.half_b]

    def add_halves(self, output: Output, corpora: Mapping[str, Sequence[Caption]]) -> dict[str, set[str]]:
        """Add `LANGUAGE.jsonl` for each language and the list of each half. Returns each language's pictures.

        Args:
            output: Where the files are gathered.
            corpora: Each language's captions of all the pictures.
        """
        pictures = sorted({image for captions in corpora.values() for _, image in captions if image})
        first = self._first_half(pictures)
        second = set(pictures) - first
        output.add_lines("half_a.txt", sorted(first))
        output.add_lines("half_b.txt", sorted(second))
        halves = dict.fromkeys(self.half_a, first) | dict.fromkeys(self.half_b, second)
        for language, half in halves.items():
            captions = [caption for caption in corpora[language] if caption.text and caption.image in half]
            if not captions:
                raise InputError(f"{language} has no caption in its half of the {len(pictures):,} pictures")
            output.add_corpus(language, captions)
        _verify_disjoint(first, second)
        return halves

    def _first_half(self, pictures: list[str]) -> set[str]:
        if self.half_list is None:
            shuffled = list(pictures)
            random.Random(self.seed).shuffle(shuffled)
            return set(shuffled[: len(shuffled) // 2])
        index = NameIndex(pictures)
        half = set()
        for number, name in enumerate(read_lines(self.half_list), 1):
            if found := index.find(name):
                half.add(found)
            elif name.strip():
                raise InputError(f"{self.half_list}, line {number}: {name} is not a training picture; remove it")
        return half


def _verify_disjoint(first: set[str], second: set[str]) -> None:
    """Two spellings of one name would put a picture in both halves."""
    index = NameIndex(first)
    for name in sorted(second):
        if twin := index.find(name):
            raise InputError(f"the halves would share a picture, as {twin} and {name}; give it one name in every file")
