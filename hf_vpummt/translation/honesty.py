"""Which words of a source its translation renders, by the model's own table of words."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import add
from typing import NamedTuple

import torch
from torch import Tensor

from ..data.batching import Sentences
from ..network.similarity import WordVectors
from ..text.items import Word
from ..text.reading import Reading
from ..text.scripts import SPACED_LETTER
from ..text.token_ids import FIRST_ORDINARY

# A word's support is its best cosine with an output token. More is asked of a word that has a close translation, and
# of a rare one, whose nearest token is often wrong.
CLOSENESS_WEIGHT = 0.6
COUNT_WEIGHT = 0.095
# The commonest words often need no translation. One that has a close one does, unless it is as common as an article.
CLOSE = 0.65
SURE_COUNT = 100
ARTICLE_SHARE = 0.03
LEAST_SURPRISAL = 2.0  # in nats: that of a function word
MOST_SURPRISAL = 8.0  # that of an unknown word
SHORT_WORD = range(2, 4)  # letters
RARE_SURPRISAL = 8.5
ROWS_AT_A_TIME = 256
CACHED_WORDS = 100_000


class Thresholds(NamedTuple):
    """The defaults serve models that have not been calibrated, such as those of format 1."""

    support: float = 0.46  # Below it, a word is missing.
    lost_share: float = 0.42  # Above this share of its information in lost words, a sentence is doubtful.
    confidence: float = 0.05  # Below it too.


class WordCheck:
    """Checks translations in one direction.

    Args:
        table: The model's word vectors.
        vocabulary: Each piece's id.
        reading: That of the source language.
        target: The index of the target language.
    """

    def __init__(self, table: WordVectors, vocabulary: Mapping[str, int], reading: Reading, target: int) -> None:
        self.table = table
        self.candidates = table.vectors[table.belongs[target]]
        self.vocabulary = vocabulary
        self.counts = reading.counts
        self.total = sum(reading.counts.values())
        self._closeness = torch.full([len(table.vectors)], torch.nan)  # filled as words are met
        self.information = lru_cache(CACHED_WORDS)(self._information)
        self.is_grammar = lru_cache(CACHED_WORDS)(self._is_grammar)
        self._allowance = lru_cache(CACHED_WORDS)(self._allowance_for)

    @torch.autocast("cpu", enabled=False)
    def supports(self, sentences: Sequence[Sequence[Word]], outputs: Sequence[Sequence[int]]) -> list[list[float]]:
        """How well each word is rendered.

        Args:
            sentences: Each source's words.
            outputs: Each translation's tokens.
        """
        stems = Sentences([[self.vocabulary.get(word.stem, 0) for word in words] for words in sentences])
        written = Sentences(outputs)
        self._measure_closeness(stems.tokens)
        supports = []
        for rows in torch.arange(len(sentences)).split(ROWS_AT_A_TIME):
            ids = stems.padded(rows)
            output = written.padded(rows)
            cosines = self.table.sources[ids] @ self.table.vectors[output].mT
            cosines = cosines.masked_fill(output[:, None] < FIRST_ORDINARY, -1).amax(2)
            for row, best in zip(rows.tolist(), cosines.tolist(), strict=True):
                supports.append(list(map(add, best, map(self._allowance, sentences[row]))))
        return supports

    def is_rare(self, word: Word) -> bool:
        """Whether captions seldom have a word.

        Args:
            word: One of a source.
        """
        return self._surprisal(self._count(word)) > RARE_SURPRISAL

    def _information(self, word: Word) -> float:
        """How much a word says, in nats. Function words say next to nothing."""
        return min(max(self._surprisal(self._count(word)), LEAST_SURPRISAL), MOST_SURPRISAL) - LEAST_SURPRISAL

    def _is_grammar(self, word: Word) -> bool:
        """Whether a word is likely a negation or the like, whose loss changes a whole sentence.

        The shortest words of a language are its commonest. One that is rare in captions is grammar that they lack.
        """
        is_short = len(word.typed) in SHORT_WORD and SPACED_LETTER.match(word.typed)
        return bool(is_short) and self.is_rare(word)

    def _allowance_for(self, word: Word) -> float:
        """What is added to a word's best cosine."""
        closeness = float(self._closeness[self.vocabulary.get(word.stem, 0)])
        count = self._count(word)
        if closeness > CLOSE and count < ARTICLE_SHARE * self.total:
            count = min(count, SURE_COUNT)
        return COUNT_WEIGHT * math.log1p(count) - CLOSENESS_WEIGHT * closeness

    def _surprisal(self, count: float) -> float:
        return math.log(self.total / (count + 1))

    def _count(self, word: Word) -> float:
        return self.counts.get(word.stem, 0) if word.is_known else 0

    def _measure_closeness(self, stems: Tensor) -> None:
        """Each stem's cosine with the nearest token of the target language."""
        new = stems[self._closeness[stems].isnan()].unique()
        self._closeness[new] = (self.table.sources[new] @ self.candidates.T).amax(1) if len(self.candidates) else 0.0
