"""One language's captions as stems."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from .stems import learn_stems
from .words import split_words

MAX_STEMS = 4000
MIN_COUNT = 3


def plain(word: str) -> str:
    return word.strip().lower()


class Analysis:
    """`stems` lists the commonest stems in order. The arrays hold one entry for each running word."""

    def __init__(self, texts: Sequence[str]) -> None:
        sentences = split_words(texts)
        words = [word for sentence in sentences for word in sentence]
        self.word_counts = Counter(words)  # as written, with their case and the space before them
        self.stem_of = learn_stems({plain(word) for word in self.word_counts})
        self.stem_counts: Counter[str] = Counter()
        for word, count in self.word_counts.items():
            self.stem_counts[self.stem_of[plain(word)]] += count
        self.stem_counts.pop("", None)
        self.stems = [stem for stem, count in self.stem_counts.most_common(MAX_STEMS) if count >= MIN_COUNT]
        self.counts = torch.tensor([float(self.stem_counts[stem]) for stem in self.stems])
        self._ids = {stem: index for index, stem in enumerate(self.stems)}

        self.lengths = np.array([len(sentence) for sentence in sentences])
        self.sentence_ids = np.repeat(np.arange(len(sentences)), self.lengths)
        types = {word: index for index, word in enumerate(self.word_counts)}
        running = np.fromiter(map(types.__getitem__, words), np.int64, len(words))
        self.stem_ids = np.array([self.find(word) for word in types])[running]  # -1 for a rare stem
        suffixes = [plain(word).removeprefix(self.stem_of[plain(word)]) for word in types]
        self.suffix_ids = np.unique(suffixes, return_inverse=True)[1][running]

    def __len__(self) -> int:
        return len(self.stems)

    def find(self, word: str) -> int:
        """The index of a word's stem, or -1."""
        return self._ids.get(self.stem_of.get(plain(word), plain(word)), -1)

    def neighbours(self, offset: int) -> np.ndarray:
        """The stem `offset` places after each running word, or -1."""
        return np.where(np.roll(self.sentence_ids, -offset) == self.sentence_ids, np.roll(self.stem_ids, -offset), -1)

    @cached_property
    def headwords(self) -> list[str]:
        """Each stem's commonest word."""
        commonest = {self.find(word): plain(word) for word, _ in reversed(self.word_counts.most_common())}
        return [commonest[index] for index in range(len(self))]
