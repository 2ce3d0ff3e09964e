"""Files that a browser sends. Each is on disk only while its request is answered."""

import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile

from ...data.readers.lines import read_lines
from ...data.readers.tables import is_table, read_table
from ...errors import InputError
from ..documents import Document, open_document
from . import limits

_SUFFIX = re.compile(r"\.\w{1,10}$", re.ASCII)
_ADVICE_FOR_THE_COMMAND = re.compile(r", or name its encoding with --encoding.*")


class _PlainLines(Document):
    def __init__(self, path: Path) -> None:
        self.texts = list(islice(read_lines(path), limits.LINES + 1))
        self.lines = list(range(1, len(self.texts) + 1))

    def render(self, translations: Sequence[str]) -> bytes:
        return "".join(f"{' '.join(text.splitlines())}\n" for text in translations).encode()


@contextmanager
def on_disk(upload: UploadFile | str | None, most_bytes: int) -> Iterator[Path]:
    """A temporary copy. Messages about it get the name that the user knows it by.

    Args:
        upload: A field of a form.
        most_bytes: The largest size to take.
    """
    if not isinstance(upload, UploadFile):
        raise InputError("Choose a file first.")
    name = upload.filename or "The file"
    if (upload.size or 0) > most_bytes:
        raise InputError(f"{name} is larger than {most_bytes // limits.MEGABYTE} MB. Choose a smaller one.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload" + "".join(_SUFFIX.findall(name)))
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        try:
            yield path
        except InputError as error:
            raise InputError(_ADVICE_FOR_THE_COMMAND.sub("", str(error)).replace(str(path), name)) from None


def columns_of(path: Path) -> list[str]:
    """The headings to choose from. Lines and subtitles have none.

    Args:
        path: An uploaded file.
    """
    _check_packing(path)
    if not is_table(path):
        return []
    table = read_table(path)
    headings = [heading for heading in table.header if heading.strip()]
    return headings if table.sheet or len(table.header) > 1 else []


def open_upload(path: Path, column: str | None) -> Document:
    """The texts to translate, and the means to write them back.

    Args:
        path: An uploaded file.
        column: For a table, the heading of the column to translate.
    """
    _check_packing(path)
    if not column and is_table(path) and columns_of(path):
        raise InputError(f"{path} is a table. Choose the column to translate.")
    return open_document(path, column=column) or _PlainLines(path)


def _check_packing(path: Path) -> None:
    """A small packed file can hold any amount of text."""
    if path.suffix.lower() == ".gz":
        raise InputError(f"{path} is compressed. Unpack it first.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
    except zipfile.BadZipFile:
        return
    if size > limits.UNPACKED_BYTES:
        raise InputError(f"{path} is too large. {limits.TOO_LONG}")
