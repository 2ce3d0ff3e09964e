"""One language's captions as stems."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from .casing import plain
from .compounds import split_compounds
from .stems import learn_morphs
from .words import split_words

MAX_STEMS = 4000
MIN_COUNT = 3
MOST_SURPRISAL = 6.0  # Any more would depend on the corpus's size.
INFORMATION_ERROR = 0.04  # between translations of one corpus, as a logarithm
INFORMATION_POWER = 1.25  # Each word of a longer caption is less surprising, so information lags behind length.


class Analysis:
    """`stems` lists the commonest stems in order. The arrays hold one entry for each running word.

    Args:
        texts: The captions.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        sentences = split_compounds(split_words(texts))
        words = [word for sentence in sentences for word in sentence]
        self.word_counts = Counter(words)  # as written, with their case and the space before them
        self.morphs = learn_morphs({plain(word) for word in self.word_counts})
        self.stem_counts: Counter[str] = Counter()
        for word, count in self.word_counts.items():
            self.stem_counts[self.morphs[plain(word)].stem] += count
        self.stem_counts.pop("", None)
        self.stems = [stem for stem, count in self.stem_counts.most_common(MAX_STEMS) if count >= MIN_COUNT]
        self.counts = torch.tensor([float(self.stem_counts[stem]) for stem in self.stems])
        self.rates = self.counts / len(sentences)

        ids = {stem: index for index, stem in enumerate(self.stems)}
        self._ids = {prefix + stem: ids.get(stem, -1) for prefix, stem, _ in sorted(self.morphs.values())}
        self._ids |= ids | {word: ids.get(morphs.stem, -1) for word, morphs in self.morphs.items()}

        self.lengths = np.array([len(sentence) for sentence in sentences])
        self.sentence_ids = np.repeat(np.arange(len(sentences)), self.lengths)
        types = {word: index for index, word in enumerate(self.word_counts)}
        running = np.fromiter(map(types.__getitem__, words), np.int64, len(words))
        self.stem_ids = np.array([self.find(word) for word in types])[running]  # -1 for a rare stem
        affixes = [f"{prefix}-{suffix}" for prefix, _, suffix in (self.morphs[plain(word)] for word in types)]
        self.affix_ids = np.unique(affixes, return_inverse=True)[1][running]

    def __len__(self) -> int:
        return len(self.stems)

    def find(self, word: str) -> int:
        """The index of a word's stem, or -1.

        Args:
            word: A word of the captions, or one without its suffix.
        """
        return self._ids.get(plain(word), -1)

    def neighbours(self, offset: int) -> np.ndarray:
        """The stem beside each running word, or -1.

        Args:
            offset: How many places after it.
        """
        return np.where(np.roll(self.sentence_ids, -offset) == self.sentence_ids, np.roll(self.stem_ids, -offset), -1)

    @cached_property
    def headwords(self) -> list[str]:
        """Each stem's commonest word."""
        commonest = {self.find(word): plain(word) for word, _ in reversed(self.word_counts.most_common())}
        return [commonest[index] for index in range(len(self))]

    @cached_property
    def information(self) -> float:
        """How much the mean caption says: the surprisal of finding each of its stems in a caption, in nats.

        Function words add next to nothing, so translations agree on it within a few percent, whatever their lengths.
        """
        rates = np.array(list(self.stem_counts.values())) / len(self.lengths)
        return float(rates @ np.clip(-np.log(rates), 0.01, MOST_SURPRISAL))


def wordiness(first: Analysis, second: Analysis) -> float:
    """How many times as much the captions of one language say as those of the other. It is 1 for translations.

    Args:
        first, second: Each language's captions.
    """
    gap = math.log(first.information / second.information)
    certain_gap = math.copysign(max(0.0, abs(gap) - INFORMATION_ERROR), gap)
    return math.exp(INFORMATION_POWER * certain_gap)
