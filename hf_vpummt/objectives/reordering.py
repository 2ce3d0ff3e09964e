"""Put a word-by-word translation into the other language's word order, from monolingual counts alone."""

import torch
from torch import Tensor

from ..data.batching import Sentences
from ..runtime.randomness import normal
from ..text.token_ids import FIRST_ORDINARY

COMMON = 1000
WINDOW = 5
INERTIA = 0.1  # the mean of a vote for the order as it is
DOUBT = 0.2  # its spread


class WordOrder:
    """How a language orders its commonest tokens. All other tokens count as one.

    Args:
        corpus: The language's captions.
        vocab_size: The number of tokens.
    """

    def __init__(self, corpus: Sentences, vocab_size: int) -> None:
        common = corpus.token_counts(vocab_size).topk(min(COMMON, vocab_size)).indices
        self.ranks = torch.full((vocab_size,), COMMON).index_copy(0, common, torch.arange(len(common)))
        ranks = self.ranks[corpus.tokens]
        sentence = torch.repeat_interleave(corpus.lengths)

        def pairs(distance: int) -> Tensor:
            cells = (ranks[:-distance] * (COMMON + 1) + ranks[distance:])[sentence[:-distance] == sentence[distance:]]
            return cells.bincount(minlength=(COMMON + 1) ** 2).view(COMMON + 1, -1).float()

        adjacent = pairs(1)
        before = adjacent + sum(pairs(distance) / distance for distance in range(2, WINDOW + 1))
        # Where a pair is unseen, fall back on how early in a sentence each token tends to come.
        place = (torch.arange(len(ranks)) - corpus.starts[sentence]) / corpus.lengths[sentence]
        place = (ranks.bincount(place, COMMON + 1) + 1) / (ranks.bincount(minlength=COMMON + 1) + 2)
        before += torch.sigmoid(5 * (place - place[:, None]))
        self.precedes = (before - before.T) / (before + before.T)
        expected = adjacent.sum(1, keepdim=True) * adjacent.sum(0) / adjacent.sum()
        self.cohesion = ((adjacent + 0.5) / (expected + 0.5)).log()


class Reordering:
    """Splits a sentence again and again where it holds together least, and swaps the halves that the other
    language would have the other way round. Phrases stay whole, and similar languages keep their order.

    Args:
        own: Captions in the language that is translated.
        other: Captions in the language whose order is wanted.
        vocab_size: The number of tokens.
    """

    def __init__(self, own: Sentences, other: Sentences, vocab_size: int) -> None:
        self.own, self.other = WordOrder(own, vocab_size), WordOrder(other, vocab_size)

    def __call__(self, ids: Tensor, words: Tensor) -> Tensor:
        """`words` in their own language's order.

        Args:
            ids: [batch, length]: the sentences.
            words: Like `ids`: each token's translation.
        """
        own, other = self.own.ranks[ids], self.other.ranks[words]
        is_inner = ids[:, 1:] >= FIRST_ORDINARY  # for each gap between words
        bonds = self.own.cohesion[own[:, :-1], own[:, 1:]] + normal(is_inner.shape)
        bonds += self.other.cohesion[other[:, :-1], other[:, 1:]].clamp(min=0) / 2
        places = torch.arange(ids.shape[1])
        real = words >= FIRST_ORDINARY
        later = places[:, None] < places  # [i, j]
        # The split that parts words i and j is at the weakest bond between them.
        splits = bonds.where(is_inner, -1e3)[:, None].where(later[:, 1:], torch.inf).cummin(2).indices
        splits = torch.nn.functional.pad(splits, (1, 0)).flatten(1)

        nearness = (later & real[:, :, None] & real[:, None]) / (places - places[:, None]).clamp(min=1)
        votes = nearness * self.other.precedes[other[:, :, None], other[:, None]]
        votes = torch.zeros_like(bonds).scatter_add_(1, splits, votes.flatten(1))
        voters = torch.zeros_like(bonds).scatter_add_(1, splits, nearness.flatten(1))
        swapped = (votes / voters.clamp(min=1e-6) + INERTIA + DOUBT * normal(votes.shape) < 0) & is_inner
        crossed = swapped.gather(1, splits).view_as(nearness) & later
        return torch.empty_like(words).scatter_(1, places + crossed.sum(2) - crossed.sum(1), words)
