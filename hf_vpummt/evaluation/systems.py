"""Systems that are given as files of translations, and short names for any system."""

import os
from collections.abc import Sequence, Sized
from pathlib import Path

from ..data.readers.lines import read_lines
from .references import check_aligned


def name_systems(paths: Sequence[str | Path]) -> list[str]:
    """The last part of each path, with as many of the parts before it as tell them all apart."""
    parts = [Path(os.path.abspath(path)).parts[1:] for path in paths]  # noqa: PTH100 (links keep their own names)
    depth = 1
    while len({path[-depth:] for path in parts}) < len(set(parts)):
        depth += 1
    names = ["/".join(path[-depth:]) for path in parts]
    return [
        f"{name} ({names[:place].count(name) + 1})" if name in names[:place] else name
        for place, name in enumerate(names)
    ]


def read_translations(path: Path, other_name: str | Path, other_lines: Sized, encoding: str) -> list[str]:
    """A system's output, which must have a line for each of `other_lines`."""
    lines = list(read_lines(path, encoding))
    check_aligned(path, lines, other_name, other_lines)
    return lines
