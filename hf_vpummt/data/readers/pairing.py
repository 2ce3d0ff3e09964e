"""The one rule for files that pair by line: translations, references and picture lists."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...vision.names import without_caption_id
from .lines import read_lines


def count_paired_lines(*files: tuple[str | Path, Sequence[Any]]) -> int:
    """How many lines pair up. Blank lines at the end of a longer file do not count; any other surplus is refused.

    Args:
        files: Each file's name, for the message, and its lines.
    """
    shortest_name, shortest = min(files, key=lambda file: len(file[1]))
    for name, lines in files:
        if any(line and str(line).strip() for line in lines[len(shortest) :]):
            lengths = [f"{shortest_name} has {len(shortest):,}", f"{name} has {len(lines):,}"]
            first, second = lengths if shortest is files[0][1] else lengths[::-1]
            raise InputError(
                f"{first} lines but {second}; they must pair line by line, with a blank line where one has nothing"
            )
    return len(shortest)


def read_picture_list(path: str | Path, encoding: str = "utf-8") -> list[str]:
    """The picture's name on each line, or "" for none.

    Args:
        path: A text file with one name a line.
        encoding: Its encoding, unless it has a byte-order mark.
    """
    return [without_caption_id(line.strip()) for line in read_lines(path, encoding)]
