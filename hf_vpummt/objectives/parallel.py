"""Supervised translation."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..data.batching import Examples
from .base import Objective


class Parallel(Objective):
    """Eq 14's cross-entropy, with a real translation in the place of the back-translation.

    Attributes:
        pairs: [pairs, 2]: a row of each language.
        weights: [pairs]: multiplies each pair's loss.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.pairs, self.weights = self.choose_pairs()

    def choose_pairs(self) -> tuple[Tensor, Tensor]:
        """The pairs to learn from, and their weights."""
        pairs = self.data.usable_pairs(torch.from_numpy(self.data.corpora.parallel))
        return pairs, torch.ones(len(pairs))

    def pool(self, lang: int) -> Tensor:
        return torch.arange(len(self.pairs))

    def make(self, drawn: Tensor, lang: int) -> Examples:
        pairs = self.pairs[drawn]
        other = 1 - lang
        captions = self.captions(pairs[:, lang], lang)
        sources = self.data.sentences[other].padded(pairs[:, other])
        return replace(captions.translated_from(sources), weights=self.weights[drawn])
