"""The folder that `vpummt prepare` fills."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...errors import InputError
from ...runtime.atomic import write_atomically
from ...vision.names import without_caption_id
from ...vision.pictures import PictureFolder
from ..readers.captions import Caption

logger = logging.getLogger(__name__)


class Output:
    """Gathers files and writes them together, so that bad input leaves nothing behind.

    Args:
        pictures: A folder. If given, only the pictures in it are named, except where the names pair the captions.
    """

    def __init__(self, pictures: Path | None = None) -> None:
        self._pictures = pictures and PictureFolder(pictures)
        self._files: dict[str, bytes] = {}
        self._pictures_found = False

    def add_lines(self, name: str, lines: Iterable[str]) -> None:
        """A text file.

        Args:
            name: Its path within the folder.
            lines: Without line ends.
        """
        self._files[name] = "".join(f"{line}\n" for line in lines).encode()

    def add_corpus(self, name: str, captions: Iterable[Caption], is_comparable: bool = False) -> None:
        """A JSON Lines file of the captions that have text.

        Args:
            name: Its path within the folder, without the suffix.
            captions: In order.
            is_comparable: Whether names pair the captions, and so are kept even where the picture is not at hand.
        """
        records = (
            {"text": text, "image": self._present(image) or (image if is_comparable else None)}
            for text, image in captions
            if text
        )
        self.add_lines(f"{name}.jsonl", (json.dumps(record, ensure_ascii=False) for record in records))

    def add_aligned(self, name: str, texts: Mapping[str, Sequence[str]], pictures: Sequence[str]) -> None:
        """A file for each language, and their picture list.

        Args:
            name: Their path within the folder, without the suffix.
            texts: Each language's lines.
            pictures: The picture of each line.
        """
        for language, lines in texts.items():
            self.add_lines(f"{name}.{language}", lines)
        self.add_lines(f"{name}.images", (self._present(picture) or "" for picture in pictures))

    def write(self, folder: Path) -> None:
        """Write every file, or none if one of them exists with other content.

        Args:
            folder: Where to.
        """
        if self._pictures and not self._pictures_found:
            raise InputError(f"{self._pictures.path}: holds none of this data set's pictures; check --images")
        contents = {folder / name: content for name, content in self._files.items()}
        for path, content in contents.items():  # Files left from another split would overlap with the new halves.
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{path}: exists with other content; choose a new --out folder")
        for path, content in contents.items():
            write_atomically(path, content)
            logger.info("%s: %s lines", path, format(content.count(b"\n"), ","))

    def _present(self, name: str | None) -> str | None:
        if not name or (self._pictures and not self._pictures.find(name)):
            return None
        self._pictures_found = True
        return without_caption_id(name)
