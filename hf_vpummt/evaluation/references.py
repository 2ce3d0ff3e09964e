"""Checks that translations and references belong together. sacreBLEU itself zips them and drops what is left over."""

from collections.abc import Sequence, Sized
from pathlib import Path

from ..data.readers.lines import read_lines
from ..errors import InputError

References = Sequence[str | Sequence[str]]  # for each sentence, its reference or a list of them


def pair_references(hypotheses: Sequence[str], references: References) -> list[list[str]]:
    """A list of references for each hypothesis. A blank reference counts as missing where its line has others."""
    if isinstance(hypotheses, str) or isinstance(references, str):
        raise InputError("translations and references must be lists of sentences; put a single sentence in a list")
    if len(hypotheses) != len(references):
        raise InputError(
            f"{len(hypotheses)} translations but {len(references)} items of references; "
            "give one item per translation: its reference, or a list of its references"
        )
    if not len(hypotheses):
        raise InputError("there are no sentences to score")
    paired = []
    for number, (hypothesis, item) in enumerate(zip(hypotheses, references, strict=True), 1):
        texts = list(item) if isinstance(item, list | tuple) else [item]
        if not texts or not all(isinstance(text, str) for text in (hypothesis, *texts)):
            raise InputError(
                f"sentence {number}: expected a string, and a string or a list of strings as its reference"
            )
        paired.append([text for text in map(str, texts) if text.strip()] or [""])
    return paired


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> list[list[str]]:
    """The lines of files that pair by line."""
    files = [list(read_lines(path, encoding)) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        check_aligned(paths[0], files[0], path, lines)
    return files


def check_aligned(name: str | Path, lines: Sized, other_name: str | Path, other_lines: Sized) -> None:
    if len(lines) != len(other_lines):
        raise InputError(
            f"{name} has {len(lines)} lines but {other_name} has {len(other_lines)}; "
            "they must pair line by line, with a blank line where one has nothing"
        )
