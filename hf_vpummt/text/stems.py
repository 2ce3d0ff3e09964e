"""Stems, learned from a list of words alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable

MIN_STEM = 3
MAX_SUFFIX = 10


def learn_stems(words: Iterable[str]) -> dict[str, str]:
    """Each word's stem: its shortest beginning that takes several suffixes, this word's ending among them."""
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
