"""Find words in a text as it was typed."""

from collections.abc import Iterable

import regex

from .scripts import SPACED_LETTER

# Not between two letters of one word. In a script without spaces, any place may be an edge.
_EDGE = rf"(?!(?<={SPACED_LETTER.pattern}){SPACED_LETTER.pattern})"


def whole_words(words: Iterable[str]) -> regex.Pattern[str]:
    """A pattern whose one group matches any of the words, but not inside a longer word.

    Args:
        words: At least one, as typed.
    """
    longest_first = sorted(words, key=len, reverse=True)
    return regex.compile(f"{_EDGE}({'|'.join(map(regex.escape, longest_first))}){_EDGE}")
