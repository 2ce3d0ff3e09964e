"""For words that a model will not learn, the learned ones that a picture-and-text model finds nearly the same."""

from collections import Counter
from itertools import filterfalse, islice

from ..data.grounding import Grounding
from ..text.casing import plain
from ..text.corpus_reading import ReadCorpus
from ..text.pieces import count_pieces
from ..text.reading import Reading
from .meanings import whitened
from .picturable import common_words

CANDIDATES = 1000  # of the captions' rare words, and as many of general text
WELL_KNOWN_COUNT = 8
LEAST_SIMILARITY = 0.6  # Below it, words are more often related than alike.


def find_synonyms(corpus: ReadCorpus, grounding: Grounding) -> dict[str, str]:
    """From unknown words to known ones, in small letters.

    Args:
        corpus: The captions of the grounded language.
        grounding: Embeds their words.
    """
    reading = Reading(count_pieces(corpus), corpus.language)
    counts: Counter[str] = Counter()
    for word, count in corpus.word_counts.items():
        counts[plain(word)] += count
    common = [word for word in corpus.headwords if word.isalpha() and counts[word] >= WELL_KNOWN_COUNT]
    known = list(filter(reading.knows, common))
    rare = [word for word, _ in counts.most_common() if word.isalpha()]
    unseen = [word for word in common_words(grounding.language) if word not in counts]
    unknown = [word for words in (rare, unseen) for word in islice(filterfalse(reading.knows, words), CANDIDATES)]
    if not known or not unknown:
        return {}
    vectors = whitened(grounding.word_vectors(known + unknown))
    similarities, nearest = (vectors[len(known) :] @ vectors[: len(known)].T).max(1)
    is_close = similarities > LEAST_SIMILARITY
    return {word: known[index] for word, index, close in zip(unknown, nearest, is_close, strict=True) if close}
