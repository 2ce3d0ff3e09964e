"""Numbers and names that the model should copy, but dropped or spelt wrongly."""

from collections.abc import Callable

import regex
from rapidfuzz import fuzz

_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_CAPITALISED = regex.compile(r"\p{Lu}\p{Ll}{3,}")
NAME_LIKENESS = 60  # out of 100


def count_numbers(text: str) -> int:
    return len(_NUMBER.findall(text))


def mend_copies(source: str, output: str, is_unknown: Callable[[str], bool]) -> str:
    """A number or an unknown name that only the output has becomes the nearest that only the source has."""
    output = _mend(_NUMBER, source, output, lambda number: True, least_likeness=0)
    return _mend(_CAPITALISED, source, output, is_unknown, NAME_LIKENESS)


def _mend(pattern: regex.Pattern, source: str, output: str, counts: Callable[[str], bool], least_likeness: int) -> str:
    given, written = pattern.findall(source), pattern.findall(output)
    lost = [item for item in given if item not in written]

    def replace(match: regex.Match) -> str:
        if not lost or match[0] in given:
            return match[0]
        nearest = max(lost, key=lambda item: fuzz.ratio(item, match[0]))
        if fuzz.ratio(nearest, match[0]) < least_likeness or not (counts(nearest) and counts(match[0])):
            return match[0]
        lost.remove(nearest)
        return nearest

    return pattern.sub(replace, output) if lost else output
