"""A lexicon from captions in one language: the other's words come from a list, and only pictures link the two."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..data.grounding import Grounding
from ..errors import InputError
from ..text.analysis import Analysis
from ..text.stems import Morphs
from .grounded import PicturedStems
from .matching import without_hubs
from .meanings import whitened
from .picturable import common_words, picturable_words
from .signals import loanword_similarity

MOST_PICTURES = 5000  # So many are enough to choose the words.


class ListedWords(Analysis):
    """Words that no caption has. Each is its own stem, and counts as a caption of one word.

    Args:
        words: Distinct, in small letters.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.stems = list(words)
        self.word_counts = Counter(f" {word}" for word in words)
        self.stem_counts = Counter(words)
        self.morphs = {word: Morphs("", word, "") for word in words}
        self.counts = torch.ones(len(words))
        self.rates = self.counts / len(words)
        self.lengths = np.ones(len(words), int)
        self.sentence_ids = np.arange(len(words))
        self.stem_ids = np.arange(len(words))
        self.affix_ids = np.zeros(len(words), int)
        self._ids = {word: index for index, word in enumerate(words)}


@lru_cache(maxsize=1)
def listed_words(grounding: Grounding) -> ListedWords:
    """The words of the grounded language that its pictures could show, the commonest first.

    Args:
        grounding: A run's.
    """
    code = grounding.language
    if not (words := common_words(code)):
        raise InputError(f"there is no list of common words in {code}; give captions too, as --mono {code}=FILE")
    names = grounding.names[:: 1 + len(grounding.names) // MOST_PICTURES]
    pictures = whitened(grounding.picture_vectors(names))
    return ListedWords(picturable_words(words, pictures, grounding.tower))


def listed_scores(analysis: Analysis, names: Sequence[str | None], grounding: Grounding) -> Tensor:
    """[stems, listed words]: scores on the scale of any lexicon's.

    Args:
        analysis: The captions.
        names: The picture of each, or None.
        grounding: Vouches for the words of the other language.
    """
    listed = listed_words(grounding)
    words = whitened(grounding.word_vectors(listed.stems))
    stems = PicturedStems(analysis, names, grounding)
    similarity = 0.45 * stems.effect_similarity(words)
    similarity += 0.05 * stems.tag_similarity(words, listed.counts)
    similarity += 0.9 * stems.imagined_similarity(words)
    similarity += 0.2 * loanword_similarity(analysis, listed)

    # The commoner a stem, the likelier that its translation is a common word.
    rarity = (torch.arange(len(listed)) + 100).log()
    return without_hubs(similarity) - 0.012 * (analysis.counts.log() - 1).outer(rarity - rarity.mean())
