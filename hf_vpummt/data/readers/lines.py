"""Line-aligned text files, streamed. Imports nothing heavy, so that scoring starts at once."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import webencodings

from ...errors import InputError

MAX_LINE_CHARACTERS = 10_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_DOCUMENT_SUFFIXES = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".pages", ".numbers", ".zip", *WORKBOOK_SUFFIXES)
_CHUNK_BYTES = 2**16
# What `surrogateescape` makes of undecodable bytes, and the NULs of UTF-16 read as something else.
_UNDECODED = re.compile("[\udc80-\udcff\0]")


def read_lines(path: str | Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each line as soon as it has arrived, without its line end. Blank lines are kept.

    Args:
        path: A file, gzipped or not, or None for standard input.
        encoding: Its encoding, unless it has a byte-order mark.
    """
    number = 1
    unfinished = ""
    for chunk in _read_chunks(path, encoding):
        *lines, unfinished = (unfinished + chunk).split("\n")
        for line in lines:
            yield _checked_line(line, path, number, encoding)
            number += 1
        _checked_line(unfinished, path, number, encoding)  # An endless line is refused before it fills the memory.
    if unfinished:
        yield _checked_line(unfinished, path, number, encoding)


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """The whole of a file whose lines may be of any length, such as JSON.

    Args:
        path: A file, gzipped or not.
        encoding: Its encoding, unless it has a byte-order mark.
    """
    return _checked("".join(_read_chunks(path, encoding)), path, 1, encoding)


def format_suffix(path: str | Path) -> str:
    """The suffix that tells a file's format, in lower case: ".csv" for `a.CSV.gz`.

    Args:
        path: The file.
    """
    return Path(str(path).lower().removesuffix(".gz")).suffix


def _read_chunks(path: str | Path | None, encoding: str) -> Iterator[str]:
    if (suffix := format_suffix(path or "")) in _DOCUMENT_SUFFIXES:
        raise InputError(f"{path}: a {suffix} file is not plain text; save it as plain text or CSV")
    decoder = _decoder(encoding)
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    binary: Any = nullcontext(sys.stdin.buffer) if path is None else opener(path, "rb")
    try:
        with binary as stream:
            while content := stream.read1(_CHUNK_BYTES):
                yield decoder.decode(content)
            yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise _wrong_encoding(path, "", encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}); copy or compress it again") from None


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    try:
        " ".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs that are not for text.
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding; try utf-8, utf-16, cp1252 or gb18030") from None
    without_mark = webencodings.Encoding(encoding, codecs.lookup(encoding))
    return io.IncrementalNewlineDecoder(webencodings.IncrementalDecoder(without_mark, "surrogateescape"), True)


def _checked_line(line: str, path: str | Path | None, number: int, encoding: str) -> str:
    line = _checked(line, path, number, encoding)
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{path or 'standard input'}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters; "
            "put one sentence or paragraph on each line"
        )
    return line


def _checked(text: str, path: str | Path | None, first_line: int, encoding: str) -> str:
    if first_line == 1 and text.startswith("{\\rtf"):
        raise InputError(f"{path or 'standard input'}: rich text (RTF), not plain text; save it as plain text")
    if undecoded := _UNDECODED.search(text):
        line = first_line + text.count("\n", 0, undecoded.start())
        raise _wrong_encoding(path, f", line {line}" + (", at a NUL" if undecoded[0] == "\0" else ""), encoding)
    return text.removeprefix("\ufeff")  # Files that were joined end to end have marks inside.


def _wrong_encoding(path: str | Path | None, place: str, encoding: str) -> InputError:
    return InputError(
        f"{path or 'standard input'}{place}: not {encoding} text; save it as UTF-8, "
        "or name its encoding with --encoding, such as cp1252, or de=cp1252 for one language's files"
    )
