"""The sentences that systems are judged on, and the files that hold them."""

import os
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ..data.readers.encodings import Encoding, encoding_of
from ..data.readers.lines import read_lines
from ..data.readers.pairing import count_paired_lines, read_picture_list
from ..errors import InputError
from ..vision.names import available_pictures
from .metrics.references import pair_references


@dataclass(frozen=True)
class EvaluationSet:
    """A test set.

    Args:
        sources: Blank where only translations are at hand.
        references: Each sentence's reference translations.
        pictures: Each sentence's picture by name, or "" for none.
    """

    sources: list[str]
    references: list[list[str]]
    pictures: list[str]

    @classmethod
    def from_files(
        cls,
        source: Path | None,
        references: Sequence[Path],
        image_list: Path | None = None,
        encoding: Encoding = "utf-8",
        src_lang: str | None = None,
        tgt_lang: str | None = None,
    ) -> Self:
        """Read files that pair by line.

        Args:
            source: The source sentences, if they are at hand.
            references: One file of reference translations, or several.
            image_list: The name of each line's picture.
            encoding: The value of `--encoding`.
            src_lang: The source's language, which may have its own encoding.
            tgt_lang: The references'.
        """
        reference_files = [(path, read_sentences(path, encoding_of(encoding, tgt_lang))) for path in references]
        for path, lines in reference_files:
            if not any(map(str.strip, lines)):
                raise InputError(f"{path} is empty; it should hold a reference translation on each line")
        sources = read_sentences(source, encoding_of(encoding, src_lang)) if source else []
        pictures = read_picture_list(image_list, encoding_of(encoding)) if image_list else []
        other_files = [(path, lines) for path, lines in [(source, sources), (image_list, pictures)] if path]
        count = count_paired_lines(*reference_files, *other_files)

        blanks = [""] * count
        by_sentence = list(zip(*(lines[:count] for _, lines in reference_files), strict=True))
        return cls(sources[:count] or blanks, pair_references(blanks, by_sentence), pictures[:count] or blanks)

    def __len__(self) -> int:
        return len(self.references)

    @property
    def first_references(self) -> list[str]:
        """One reference for each sentence."""
        return [references[0] for references in self.references]

    def select(self, lines: Sequence[int]) -> Self:
        """A part of the set.

        Args:
            lines: Indices, from 0.
        """
        return type(self)(
            [self.sources[line] for line in lines],
            [self.references[line] for line in lines],
            [self.pictures[line] for line in lines],
        )

    def with_translations(
        self, paths: Sequence[Path], encoding: str, reference: str | Path
    ) -> tuple[Self, list[list[str]]]:
        """This set and each file's lines, without the lines at the end that are blank in all of them.

        Args:
            paths: Files of translations, which must pair with the set by line.
            encoding: Theirs.
            reference: The name of the set's references, for a message.
        """
        systems = [read_sentences(path, encoding) for path in paths]
        files = [*zip(paths, systems, strict=True), (reference, self.first_references), ("the source", self.sources)]
        count = count_paired_lines(*files)
        while count and not any(lines[count - 1].strip() for _, lines in files):
            count -= 1
        return self.select(range(count)), [lines[:count] for lines in systems]

    def keep_pictures(self, pictures: Container[str], place: str | Path) -> Self:
        """Forget the pictures that are not at hand, and say how many they were.

        Args:
            pictures: The names of those that are.
            place: Their folder or store, for the message.
        """
        available = available_pictures(self.pictures, pictures, place)
        return replace(self, pictures=[name if name in available else "" for name in self.pictures])

    def examples(self, count: int) -> list[int]:
        """The lines to show in a report: those with a picture first.

        Args:
            count: How many at most.
        """
        return sorted(range(len(self)), key=lambda line: not self.pictures[line])[:count]


def read_sentences(path: Path, encoding: str) -> list[str]:
    """A file's lines, with accents composed, so that a word matches however its letters were typed.

    Args:
        path: One sentence a line.
        encoding: Its encoding.
    """
    return [unicodedata.normalize("NFC", line) for line in read_lines(path, encoding)]


def find_pictures(names: Iterable[str], folder: Path | None) -> dict[str, Path]:
    """The file of each name that a folder holds.

    Args:
        names: As a picture list gives them.
        folder: The pictures, if there are any.
    """
    if folder is None:
        return {}
    from ..vision.pictures import PictureFolder  # Scoring alone needs no picture library.

    pictures = PictureFolder(folder)
    return {name: path for name in set(names) if name and (path := pictures.find(name))}


def name_systems(paths: Sequence[str | Path]) -> list[str]:
    """The last part of each path, with as many of the parts before it as tell them all apart.

    Args:
        paths: Each system's folder, Hub id or file of translations.
    """
    parts = [Path(os.path.abspath(path)).parts[1:] for path in paths]  # noqa: PTH100 (links keep their own names)
    depth = 1
    while len({path[-depth:] for path in parts}) < len(set(parts)):
        depth += 1
    endings = ["/".join(path[-depth:]) for path in parts]
    names = []
    for place, ending in enumerate(endings):
        repeats = endings[:place].count(ending)
        names.append(f"{ending} ({repeats + 1})" if repeats else ending)
    return names
