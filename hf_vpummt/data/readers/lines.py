"""Line-aligned text files, streamed. Imports nothing heavy, so that scoring starts at once."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

from ...errors import InputError

MAX_LINE_CHARACTERS = 10_000

# What `surrogateescape` makes of undecodable bytes, and the NULs of UTF-16 read as something else.
_UNDECODED = re.compile("[\udc80-\udcff\0]")


def read_lines(path: str | Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each line of a file, gzipped or not, or of standard input for None. Blank lines are kept."""
    with _open_text(path, encoding) as stream:
        for number in count(1):
            line = stream.readline(MAX_LINE_CHARACTERS + 2)  # with room for a byte-order mark and the line end
            if not line:
                return
            line = _checked(line.removesuffix("\n"), path, number, encoding)
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path or 'standard input'}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters; "
                    "put one sentence or paragraph on each line"
                )
            yield line


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """The whole of a file whose lines may be of any length, such as JSON."""
    with _open_text(path, encoding) as stream:
        return _checked(stream.read(), path, 1, encoding)


@contextmanager
def _open_text(path: str | Path | None, encoding: str) -> Iterator[TextIO]:
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    binary = sys.stdin.buffer if path is None else opener(path, "rb")
    try:
        stream = io.TextIOWrapper(binary, encoding, errors="surrogateescape")  # type: ignore[type-var]
        try:
            yield stream
        finally:
            if not binary.closed:
                stream.detach()  # or it would close standard input
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding; try utf-8, utf-16, cp1252 or gb18030") from None
    except UnicodeError:
        raise _wrong_encoding(path, "", encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}); copy or compress it again") from None
    finally:
        if path is not None:
            binary.close()


def _checked(text: str, path: str | Path | None, first_line: int, encoding: str) -> str:
    if undecoded := _UNDECODED.search(text):
        line = first_line + text.count("\n", 0, undecoded.start())
        raise _wrong_encoding(path, f", line {line}" + (", at a NUL" if undecoded[0] == "\0" else ""), encoding)
    return text.removeprefix("\ufeff")


def _wrong_encoding(path: str | Path | None, place: str, encoding: str) -> InputError:
    return InputError(
        f"{path or 'standard input'}{place}: not {encoding} text; "
        "name its encoding with --encoding (such as utf-16, cp1252 or gb18030) or save it as UTF-8"
    )
