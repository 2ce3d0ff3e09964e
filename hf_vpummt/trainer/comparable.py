"""Which comparable pairs are learned from, and which of their captions are back-translated."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..data.corpora import Corpora
from ..lexicon.alignment import coverage, pair_weights
from ..lexicon.induction import Lexicon
from .recipe import Recipe


def choose_comparable(
    corpora: Corpora, lexicon: Callable[[], Lexicon], pairs: Tensor, recipe: Recipe
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The pairs to learn from, their weights, and for each language a mask of the captions to keep."""
    weights, kept = torch.ones(len(pairs)), [torch.ones(len(side), dtype=torch.bool) for side in corpora.train]
    if recipe.sentence_weights:
        weights = pair_weights(corpora.analyses, pairs.numpy(), corpora.parallel)
    if recipe.closest_pairs == 1 and not recipe.matched_captions:
        return pairs, weights, kept
    closeness = coverage(lexicon(), pairs.numpy())
    if count := recipe.matched_captions:
        kept = [best_matched(len(side), rows, closeness, count) for side, rows in zip(kept, pairs.T, strict=True)]
    closest = closeness.topk(math.ceil(recipe.closest_pairs * len(pairs))).indices
    return pairs[closest], weights[closest], kept


def best_matched(size: int, rows: Tensor, closeness: Tensor, count: int) -> Tensor:
    """A mask of the `count` captions with the closest partners, and of all that have none.

    Back-translation would take a difference between the corpora, such as in length, for one between the languages.
    """
    best = torch.full((size,), -1.0).scatter_reduce(0, rows, closeness, "amax")
    return (best < 0).index_fill(0, best.topk(min(count, size)).indices, True)
