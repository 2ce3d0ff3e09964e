"""Files that are whole or absent, whenever the process dies, and that replace nothing unasked."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file in one step, creating its folder if need be.

    Args:
        path: The file. One that exists is replaced, so ask `check_output` first if it may be the user's.
        content: All of its bytes.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_output(
    path: str | Path, overwrite: bool = False, inputs: Iterable[str | Path | None] = (), option: str = "--out"
) -> None:
    """Before any work is done, refuse an output file that cannot be written or would replace something.

    Args:
        path: The file that the command will write.
        overwrite: Whether the user allows an existing file to be replaced.
        inputs: The files that the command reads, which are never replaced, under any name. None is skipped.
        option: The one that named `path`, for the message.
    """
    path = Path(path)
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path}: not a plain file; name a file to write")
        sources = (Path(source).expanduser() for source in inputs if source)
        if any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(
                f"{path}: this command reads that file, so it will not replace it; choose another {option}"
            )
        if not overwrite:
            raise InputError(f"{path}: exists already; choose another {option}, or pass --overwrite to replace it")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written, since {folder} is not a writable folder; choose another {option}")
