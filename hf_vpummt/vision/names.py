"""Matching the name that a corpus gives a picture to the name that it is kept under."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

logger = logging.getLogger(__name__)

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".heic", ".heif")
LISTED_NAMES = 10  # in one warning

_SUFFIX = "|".join(map(re.escape, PICTURE_SUFFIXES))
_CAPTION_ID = re.compile(rf"({_SUFFIX})(#\w+)+$", re.IGNORECASE)
_FILE_NAME = re.compile(rf"(.*?)({_SUFFIX}|)", re.IGNORECASE | re.DOTALL)


def without_caption_id(name: str) -> str:
    """The picture's own name. For a caption of `dog.jpg`, Flickr30k writes `dog.jpg#2` and Flickr8k-CN `dog.jpg#zhc#2`.

    Args:
        name: As a corpus gives it.
    """
    return _CAPTION_ID.sub(r"\1", name) if "#" in name else name


def is_picture_name(text: str) -> bool:
    """Whether a cell or a word is the name of a picture file.

    Args:
        text: The cell or word.
    """
    return without_caption_id(text.strip()).lower().endswith(PICTURE_SUFFIXES)


def available_pictures(names: Iterable[str | None], pictures: Container[str], place: str | Path) -> set[str]:
    """The named pictures that are at hand. Some missing is a warning, and all missing is an error.

    Args:
        names: The names that the text gives, with None or "" for a line without a picture.
        pictures: A `PictureFolder`, a `FeatureStore` or anything else that answers `in`.
        place: The folder or store, for the message.
    """
    wanted = [name for name in dict.fromkeys(names) if name]
    available = {name for name in wanted if name in pictures}
    missing = [name for name in wanted if name not in available]
    if missing and not available:
        raise no_picture_found(place, missing[0])
    if missing:
        logger.warning(
            f"{place} lacks {len(missing):,} of {len(wanted):,} pictures, so their lines go without: "
            + ", ".join(missing[:LISTED_NAMES])
        )
    return available


def no_picture_named(place: str | Path) -> InputError:
    """The error for pictures that are given with text that names none.

    Args:
        place: Their folder or store.
    """
    return InputError(f"{place}: the text names no pictures; give it an `image` column or a picture list")


def no_picture_found(place: str | Path, example: str) -> InputError:
    """The error for a folder or store that holds none of the named pictures.

    Args:
        place: The folder or store.
        example: One of the names.
    """
    return InputError(
        f"{place}: holds none of the pictures that the text names, such as {example}; check the folder and the names"
    )


class _Name(NamedTuple):
    folders: tuple[str, ...]
    stem: str
    suffix: str

    @classmethod
    def parse(cls, name: str) -> "_Name":
        path = unicodedata.normalize("NFC", without_caption_id(name.strip())).replace("\\", "/")
        *folders, file_name = path.split("/")
        stem, suffix = _FILE_NAME.fullmatch(file_name).groups()  # type: ignore[union-attr]
        return cls(tuple(folder.casefold() for folder in folders if folder not in ("", ".", "..")), stem, suffix)

    @property
    def key(self) -> str:
        return (self.stem.lstrip("0") or "0") if self.stem.isdigit() else self.stem.casefold()

    def may_mean(self, kept: "_Name") -> bool:
        """Either may leave out leading folders. Leading zeros get lost, but are never invented."""
        same_folders = all(a == b for a, b in zip(self.folders[::-1], kept.folders[::-1], strict=False))
        return same_folders and kept.stem.casefold().endswith(self.stem.casefold())

    def likeness(self, kept: "_Name") -> tuple[int, ...]:
        shared_folders = min(len(self.folders), len(kept.folders))
        same_suffix = self.suffix.lower() == kept.suffix.lower()
        return self.folders == kept.folders, shared_folders, self.stem == kept.stem, same_suffix


class NameIndex:
    """Finds a name whatever its suffix, case, accent composition, leading folders or lost leading zeros.

    Args:
        names: The names that pictures are kept under.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)

    def find(self, name: str) -> str | None:
        """The closest kept name, or None. Two that are equally close are an error.

        Args:
            name: As a corpus gives it.
        """
        if name in self._names:
            return name
        wanted = _Name.parse(name)
        candidates = self._by_key.get(wanted.key, ())
        likeness = {kept: wanted.likeness(parts) for kept, parts in candidates if wanted.may_mean(parts)}
        if not likeness:
            return self.find(name.rpartition("#")[0]) if re.search(r".#\d+$", name) else None
        highest = max(likeness.values())
        best, *tied = sorted(kept for kept in likeness if likeness[kept] == highest)
        if tied:
            raise InputError(f"picture {name} could be {best} or {tied[0]}; name it with its folder and suffix")
        return best

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[str, _Name]]]:
        by_key = defaultdict(list)
        for name in self._names:
            parts = _Name.parse(name)
            by_key[parts.key].append((name, parts))
        return by_key
