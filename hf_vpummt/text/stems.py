"""Stems, learned from a list of words alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

MIN_STEM = 3
MAX_SUFFIX = 10
MAX_PREFIX = 3


class Morphs(NamedTuple):
    """The parts of a word."""

    prefix: str
    stem: str
    suffix: str


def learn_morphs(words: Collection[str]) -> dict[str, Morphs]:
    """Split each word into its prefix, stem and suffix.

    Args:
        words: A language's distinct words, in one case.
    """
    prefixes = _find_prefixes(words)
    bare = {word: _without_prefix(word, prefixes, words) for word in words}
    stems = _learn_stems(set(bare.values()))
    morphs = {}
    for word, rest in bare.items():
        stem = stems[rest]
        morphs[word] = Morphs(word.removesuffix(rest), stem, rest.removeprefix(stem))
    return morphs


def _find_prefixes(words: Collection[str]) -> set[str]:
    """Beginnings of many words, most of which are words without them too, as with an attached article."""
    total: Counter[str] = Counter()
    before_a_word: Counter[str] = Counter()
    for word in filter(str.isalpha, words):
        for cut in range(1, min(MAX_PREFIX, len(word) - MIN_STEM) + 1):
            total[word[:cut]] += 1
            before_a_word[word[:cut]] += word[cut:] in words
    least = max(10, 0.006 * len(words))
    return {start for start, count in before_a_word.items() if count >= max(least, 0.45 * total[start])}


def _without_prefix(word: str, prefixes: set[str], words: Collection[str]) -> str:
    """One letter is a prefix only before a known word: too many stems start with it."""
    for cut in range(min(MAX_PREFIX, len(word) - MIN_STEM), 0, -1):
        if word[:cut] in prefixes and (cut > 1 or word[cut:] in words):
            return word[cut:]
    return word


def _learn_stems(words: Iterable[str]) -> dict[str, str]:
    """Each word's shortest beginning that takes several suffixes, this word's ending among them."""
    words = sorted(words, key=lambda word: (len(word), word))
    endings = defaultdict(set)
    for word in words:
        for beginning, ending in _splits(word):
            endings[beginning].add(ending)
    suffixes = _find_suffixes(endings, least=max(5, 0.003 * len(words)))

    def is_stem(beginning: str) -> bool:
        branches = {ending[:1] for ending in endings[beginning] & suffixes}
        if len(beginning) < MIN_STEM:
            return "" in branches and len(branches) >= 4
        return len(branches) >= (2 if "" in branches or len(beginning) >= 5 else 3)

    stems: dict[str, str] = {}
    for word in words:
        stem = next((start for start, ending in _splits(word) if ending in suffixes and is_stem(start)), word)
        stems[word] = stems.get(stem, stem)
    return stems


def _splits(word: str) -> list[tuple[str, str]]:
    first = max(MIN_STEM - 1, len(word) - MAX_SUFFIX)
    return [(word[:cut], word[cut:]) for cut in range(first, len(word) + 1)] if word[:1].isalpha() else []


def _find_suffixes(endings: dict[str, set[str]], least: float) -> set[str]:
    """Endings that often start where words with the same beginning part ways. The empty ending is one."""
    total: Counter[str] = Counter()
    at_branch: Counter[str] = Counter()
    for beginning, found in endings.items():
        if len(beginning) > MIN_STEM:
            total.update(found)
            if len({ending[:1] for ending in found}) > 1:
                at_branch.update(found)
    return {""} | {ending for ending, count in at_branch.items() if count >= max(least, 0.3 * total[ending])}
