"""Change case as a language does. In Turkish, `I` is the capital of `ı`, and `İ` of `i`."""

from functools import cache

import icu


def lower_case(text: str, language: str | None = None) -> str:
    """The text in small letters.

    Args:
        text: Any text.
        language: Its language's code. Without one, Unicode's default rules hold.
    """
    if text.isascii() and "I" not in text:
        return text.lower()
    return str(icu.UnicodeString(text).toLower(_locale(language)))


def upper_case(text: str, language: str | None = None) -> str:
    """The text in capitals.

    Args:
        text: Any text.
        language: Its language's code. Without one, Unicode's default rules hold.
    """
    return str(icu.UnicodeString(text).toUpper(_locale(language)))


def capitalise(text: str, language: str | None = None) -> str:
    """The text with its first character as at the start of a sentence.

    Args:
        text: Any text.
        language: Its language's code. Without one, Unicode's default rules hold.
    """
    return str(icu.UnicodeString(text[:1]).toTitle(_locale(language))) + text[1:]


@cache
def _locale(language: str | None) -> icu.Locale:
    return icu.Locale.createCanonical(language) if language else icu.Locale.getRoot()


def plain(word: str) -> str:
    """A word without its case and the space before it.

    Args:
        word: As it was split from a text.
    """
    return word.strip().replace("İ", "I").lower()  # `lower` would leave the dot as a mark of its own.
