"""The sentences that systems are judged on."""

import logging
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ..errors import InputError
from .references import pair_references, read_aligned

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationSet:
    sources: list[str]  # blank where only translations are at hand
    references: list[list[str]]
    pictures: list[str]  # names; blank for a line without one

    @classmethod
    def from_files(
        cls, source: Path | None, references: Sequence[Path], image_list: Path | None = None, encoding: str = "utf-8"
    ) -> Self:
        paths = [*references, *filter(None, [source, image_list])]
        lines = dict(zip(paths, read_aligned(paths, encoding), strict=True))
        for path in references:
            if not any(map(str.strip, lines[path])):
                raise InputError(f"{path} is empty; it should hold a reference translation on each line")
        blanks = [""] * len(lines[references[0]])
        return cls(
            sources=lines[source] if source else blanks,
            references=pair_references(blanks, list(zip(*(lines[path] for path in references), strict=True))),
            pictures=[name.strip() for name in lines[image_list]] if image_list else blanks,
        )

    def __len__(self) -> int:
        return len(self.references)

    def select(self, lines: Sequence[int]) -> Self:
        return type(self)(*([column[line] for line in lines] for column in vars(self).values()))

    def keep_pictures(self, found: Container[str], place: str | Path) -> Self:
        """Forget the pictures that are not at hand, and say how many they were."""
        missing = [(number, name) for number, name in enumerate(self.pictures, 1) if name and name not in found]
        if missing:
            number, name = missing[0]
            problem = f"{place} lacks the pictures of {len(missing)} lines, first {name!r} on line {number}"
            if len(missing) == sum(map(bool, self.pictures)):
                raise InputError(f"{problem}, and holds none of the list; check the folder and the list")
            logger.warning("%s; those lines count as having none", problem)
        return replace(self, pictures=[name if name and name in found else "" for name in self.pictures])

    def examples(self, count: int) -> list[int]:
        """The lines to show in a report: those with a picture first."""
        return sorted(range(len(self)), key=lambda line: not self.pictures[line])[:count]


def find_pictures(names: Iterable[str], folder: Path | None) -> dict[str, Path]:
    """The file of each name that the folder holds."""
    if folder is None:
        return {}
    from ..vision.pictures import PictureFolder  # Scoring alone needs no picture library.

    pictures = PictureFolder(folder)
    return {name: path for name in set(names) if name and (path := pictures.find(name))}
