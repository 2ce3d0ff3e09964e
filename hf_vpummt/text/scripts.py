"""Which script a character belongs to."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

import icu
import regex

from .words import UNSPACED

SPACED_LETTER = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}]")  # A piece that starts with one goes on with a word.
COMMON = "Zyyy"  # the script of punctuation


@cache
def script_of(character: str) -> str:
    """The ISO 15924 code of a letter's script, such as "Cyrl".

    Args:
        character: One character.
    """
    if unicodedata.category(character)[0] not in "LM":
        return COMMON
    return icu.Script.getScript(ord(character)).getShortName()


def script_name(character: str) -> str:
    """The English name of a character's script, such as "Cyrillic".

    Args:
        character: One character.
    """
    return icu.Script.getScript(ord(character)).getName().replace("_", " ")


def writing_of(letter: str) -> str:
    """`script_name`, but Japanese counts as Han.

    Args:
        letter: One letter.
    """
    name = script_name(letter)
    return "Han" if name in ("Hiragana", "Katakana", "Common") else name  # Its length mark is `Common`.


def main_script(texts: Iterable[str]) -> str | None:
    """The English name of the script that most letters are in, if there are any.

    Args:
        texts: A sample.
    """
    counts = Counter(map(writing_of, filter(str.isalpha, "".join(texts))))
    return max(counts, key=counts.__getitem__, default=None)
