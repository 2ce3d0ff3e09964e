"""What all documents have, and what those of plain text share."""

import codecs
import gzip
from collections.abc import Sequence
from pathlib import Path

import webencodings

from ...data.readers.lines import read_text


class Document:
    """A file with texts to translate.

    Attributes:
        texts: What to translate.
        lines: The line or row of each, from 1.
        is_binary: Whether the result cannot be printed.
    """

    texts: list[str]
    lines: list[int]
    is_binary = False

    def render(self, translations: Sequence[str]) -> bytes:
        """The file with its texts replaced.

        Args:
            translations: One for each of `texts`.
        """
        raise NotImplementedError


class TextDocument(Document):
    """Keeps every character outside its texts, line ends included. The result is UTF-8, which holds any language.

    Args:
        path: The file.
        encoding: Its encoding, unless it has a byte-order mark.
    """

    def __init__(self, path: str | Path, encoding: str) -> None:
        read_text(path, encoding)  # It names what cannot be read.
        content = Path(path).read_bytes()
        content = gzip.decompress(content) if str(path).lower().endswith(".gz") else content
        self.content, found = webencodings.decode(content, webencodings.Encoding(encoding, codecs.lookup(encoding)))
        # A mark tells programs such as Excel that the file is now UTF-8.
        needs_mark = content.startswith(codecs.BOM_UTF8) or found.codec_info.name != "utf-8"
        self.encoding = "utf-8-sig" if needs_mark else "utf-8"
        self.texts = []
        self.lines = []
        self.places: list[slice] = []

    def add(self, text: str, line: int, start: int, end: int) -> None:
        """Note a text. They must come in the file's order.

        Args:
            text: What to translate.
            line: Where it starts, from 1.
            start, end: The part of `content` that it replaces.
        """
        self.texts.append(text)
        self.lines.append(line)
        self.places.append(slice(start, end))

    def render(self, translations: Sequence[str]) -> bytes:
        parts = []
        start = 0
        for text, place, translation in zip(self.texts, self.places, translations, strict=True):
            if translation.strip() and translation != text.strip():
                parts += [self.content[start : place.start], self.format(translation, self.content[place])]
                start = place.stop
        return "".join([*parts, self.content[start:]]).encode(self.encoding)

    def format(self, translation: str, original: str) -> str:
        """A translation as the file must hold it.

        Args:
            translation: Plain text.
            original: What it replaces, as the file has it.
        """
        raise NotImplementedError
