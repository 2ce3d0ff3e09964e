"""Language codes, scripts and writing direction."""

from itertools import product
from string import ascii_lowercase
from unicodedata import bidirectional

import langcodes

from ..errors import InputError

UNSPACED_SCRIPTS = ("Hans", "Hant", "Jpan", "Thai", "Khmr", "Laoo", "Mymr")
_COUNTRY_CODES = {"uy": "ug", "jp": "ja", "cn": "zh", "kr": "ko", "cz": "cs", "gr": "el", "dk": "da"}


def parse_language(code: str) -> tuple[str, str]:
    """The shortest ISO 639 code and the usual script: "uig" gives ("ug", "Arab"), "ug-Latn" gives ("ug", "Latn").

    Args:
        code: A language tag.
    """
    if not langcodes.tag_is_valid(code) or not langcodes.get(code).language:
        pairs = map("".join, product(ascii_lowercase, repeat=2))
        valid = ", ".join(pair for pair in pairs if langcodes.tag_is_valid(pair))
        hint = f" (did you mean {_COUNTRY_CODES[code]!r}?)" if code in _COUNTRY_CODES else ""
        raise InputError(
            f"{code!r} is not a language code{hint}; "
            f"use a three-letter ISO 639 code, one from qaa to qtz for a language that has none, or one of {valid}"
        )
    language = langcodes.get(code).prefer_macrolanguage()
    return str(language.language), str(language.maximize().script)


def text_direction(text: str) -> str:
    """By most letters. A browser's `auto` goes by the first, and so turns round a sentence that opens with a name.

    Args:
        text: Any text.
    """
    kinds = list(map(bidirectional, text))
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"
