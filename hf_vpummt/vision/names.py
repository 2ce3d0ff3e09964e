"""Matching the name that a corpus gives a picture to the name that it is kept under."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from ..errors import InputError

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")

_SUFFIX = "|".join(map(re.escape, PICTURE_SUFFIXES))
_CAPTION_ID = re.compile(rf"({_SUFFIX})#\w+$", re.IGNORECASE)
_FILE_NAME = re.compile(rf"(.*?)({_SUFFIX}|)", re.IGNORECASE | re.DOTALL)


def without_caption_id(name: str) -> str:
    """Flickr and Multi30k write `dog.jpg#2` for a caption of `dog.jpg`."""
    return _CAPTION_ID.sub(r"\1", name) if "#" in name else name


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
        return self.stem.lstrip("0") if self.stem.isdigit() else self.stem.casefold()

    def may_mean(self, kept: "_Name") -> bool:
        """Either may leave out leading folders. Leading zeros get lost, but are never invented."""
        same_folders = all(a == b for a, b in zip(self.folders[::-1], kept.folders[::-1], strict=False))
        return same_folders and kept.stem.casefold().endswith(self.stem.casefold())

    def likeness(self, kept: "_Name") -> tuple[int, ...]:
        shared_folders = min(len(self.folders), len(kept.folders))
        same_suffix = self.suffix.lower() == kept.suffix.lower()
        return self.folders == kept.folders, shared_folders, self.stem == kept.stem, same_suffix


class NameIndex:
    """Finds a name whatever its suffix, case, accent composition, leading folders or lost leading zeros."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)

    def find(self, name: str) -> str | None:
        if name in self._names:
            return name
        wanted = _Name.parse(name)
        candidates = self._by_key.get(wanted.key, ())
        likeness = {kept: wanted.likeness(parts) for kept, parts in candidates if wanted.may_mean(parts)}
        if not likeness:
            return self.find(name.rpartition("#")[0]) if re.search(r".#\d+$", name) else None
        highest = max(likeness.values())
        best, *rivals = sorted(kept for kept in likeness if likeness[kept] == highest)
        if rivals:
            raise InputError(f"picture {name} could be {best} or {rivals[0]}; name it with its folder and suffix")
        return best

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[str, _Name]]]:
        by_key = defaultdict(list)
        for name in self._names:
            parts = _Name.parse(name)
            by_key[parts.key].append((name, parts))
        return by_key
