"""Rare words that are made of commoner ones (Koehn and Knight 2003)."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

MIN_PART = 4  # letters
MIN_PART_COUNT = 3
LONGEST_LINK = 2  # letters between the parts, as in Arbeit-s-kleidung
COMMON_COUNT = 15  # A word this common can be learned whole.
LONGEST_WORD = 60


def split_compounds(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """The sentences with each compound in its parts, which join back into it.

    Args:
        sentences: One language's words, as written and with the space before them.
    """
    written = Counter(chain.from_iterable(sentences))
    counts: Counter[str] = Counter()
    for word, count in written.items():
        counts[word.strip().lower()] += count
    parts = {word: _split(word, counts) for word in written}
    return [list(chain.from_iterable(map(parts.__getitem__, words))) for words in sentences]


def _split(word: str, counts: Counter[str]) -> list[str]:
    """At the place where the parts are commonest, if their geometric mean is above the whole's count."""
    whole = counts[word.strip().lower()]
    if whole >= COMMON_COUNT or len(word) > LONGEST_WORD:
        return [word]
    best = whole**2
    best_cut = 0
    for cut in range(MIN_PART, len(word) - MIN_PART + 1):
        last = counts[word[cut:].lower()]
        first = _count_before_link(word[:cut].strip().lower(), counts) if last else 0
        if min(first, last) >= MIN_PART_COUNT and first * last > best:
            best = first * last
            best_cut = cut
    return [*_split(word[:best_cut], counts), word[best_cut:]] if best_cut else [word]


def _count_before_link(part: str, counts: Counter[str]) -> int:
    ends = range(max(MIN_PART, len(part) - LONGEST_LINK), len(part) + 1)
    return max((counts[part[:end]] for end in ends), default=0)
