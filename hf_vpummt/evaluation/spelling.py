"""Sentences as strings of one character per word, so that string searches and edit distances work on words."""

from collections.abc import Sequence


def spell(hypothesis: Sequence[str], reference: Sequence[str]) -> tuple[str, str]:
    letters = {word: chr(number) for number, word in enumerate(dict.fromkeys([*hypothesis, *reference]))}
    return "".join(map(letters.__getitem__, hypothesis)), "".join(map(letters.__getitem__, reference))
