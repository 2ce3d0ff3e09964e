"""METEOR (Lavie and Agarwal 2007) with exact and stem matches. Without synonyms or paraphrases it is not Meteor 1.5."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import Stemmer

ALPHA = 0.9  # the weight of recall
BETA = 3  # the power of the fragmentation penalty
GAMMA = 0.5  # its ceiling


def find_stemmer(lang: str) -> Stemmer.Stemmer | None:
    """A language's Snowball stemmer, if it has one.

    Args:
        lang: Its ISO 639 code.
    """
    try:
        return Stemmer.Stemmer(lang)
    except KeyError:
        return None


def sentence_meteor(hypothesis: Sequence[str], reference: Sequence[str], stemmer: Stemmer.Stemmer) -> float:
    """From 0 to 1: an F-score of the matched words, reduced when they fall into many separate runs.

    Args:
        hypothesis: The translation's words.
        reference: The reference's.
        stemmer: From `find_stemmer`.
    """
    links: dict[int, int] = {}
    _link(hypothesis, reference, links)
    _link(stemmer.stemWords(hypothesis), stemmer.stemWords(reference), links)
    if not links:
        return 0.0
    runs = 1 + sum(second != (i + 1, j + 1) for (i, j), second in pairwise(sorted(links.items())))
    f_score = len(links) / (ALPHA * len(reference) + (1 - ALPHA) * len(hypothesis))
    return f_score * (1 - GAMMA * (runs / len(links)) ** BETA)


def _link(hypothesis: Sequence[str], reference: Sequence[str], links: dict[int, int]) -> None:
    """Link equal words that are still free, last to last, as NLTK does."""
    taken = set(links.values())
    free = defaultdict(list)
    for place, word in enumerate(reference):
        if place not in taken:
            free[word].append(place)
    for position in reversed(range(len(hypothesis))):
        if position not in links and (places := free.get(hypothesis[position])):
            links[position] = places.pop()
