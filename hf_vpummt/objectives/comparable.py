"""Learning from captions that were written independently for the same picture."""

import math

import torch
from torch import Tensor

from ..lexicon.alignment import coverage, pair_weights
from .parallel import Parallel


class Comparable(Parallel):
    """Takes the closest comparable pairs for translations, as Merritt et al. (2020) take all of them.

    With `matched_captions`, it also narrows the captions that the other objectives draw from.
    """

    def choose_pairs(self) -> tuple[Tensor, Tensor]:
        corpora = self.data.corpora
        settings = self.settings
        pairs = self.data.usable_pairs(torch.from_numpy(corpora.comparable))
        weights = torch.ones(len(pairs))
        if settings.sentence_weights:
            weights = pair_weights(corpora.analyses, pairs.numpy(), corpora.parallel)
        if settings.closest_pairs == 1 and not settings.matched_captions:
            return pairs, weights
        closeness = coverage(self.data.lexicon, pairs.numpy())
        if count := settings.matched_captions:
            sides = zip(corpora.train, pairs.T, strict=True)
            self.data.keep([best_matched(len(captions), rows, closeness, count) for captions, rows in sides])
        closest = closeness.topk(math.ceil(settings.closest_pairs * len(pairs))).indices
        return pairs[closest], weights[closest]


def best_matched(size: int, rows: Tensor, closeness: Tensor, count: int) -> Tensor:
    """A mask of the captions with the closest partners, and of all that have none.

    Back-translation would take a difference between the corpora, such as in length, for one between the languages.

    Args:
        size: How many captions the language has.
        rows: [pairs]: each pair's caption in this language.
        closeness: [pairs], from 0 to 1.
        count: How many captions with a partner to keep.
    """
    best = torch.full((size,), -1.0).scatter_reduce(0, rows, closeness, "amax")
    return (best < 0).index_fill(0, best.topk(min(count, size)).indices, True)
