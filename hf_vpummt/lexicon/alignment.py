"""How nearly each pair of sentences is a translation: by IBM Model 1 (Brown et al. 1993), or by the lexicon."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..data.batching import Sentences, length_batches
from ..text.analysis import Analysis
from ..text.token_ids import PAD
from .induction import Lexicon

ITERATIONS = 5
TRAINING_PAIRS = 50_000
NULL = 0
FIRST_STEM = 3  # Before it lie NULL, PAD and one id for all rare stems.


def pair_weights(analyses: Sequence[Analysis], pairs: np.ndarray, parallel: np.ndarray) -> Tensor:
    """Merritt et al. (2020), 3.2: the mean probability of the word links of `pairs`, scaled from 0 to 1.

    Both directions count equally.

    Args:
        analyses: Each language's captions.
        pairs: [pairs, 2]: rows of those captions.
        parallel: Likewise, known translations. They only help the aligner.
    """
    sides = list(map(_stems, analyses))
    training = np.concatenate([parallel, np.random.default_rng(0).permutation(pairs)])[:TRAINING_PAIRS]
    size = max(map(len, analyses)) + FIRST_STEM
    weights = torch.zeros(len(pairs))
    for step in 1, -1:
        table = translation_table(sides[::step], training[:, ::step], size)
        for rows, cells, is_word in _cells(sides[::step], pairs[:, ::step], size):
            weights[rows] += table.take(cells).amax(1).sum(1) / is_word.sum(1)
    spread = weights.max() - weights.min()
    return (weights - weights.min()) / spread if spread else torch.ones_like(weights)


def coverage(lexicon: Lexicon, pairs: np.ndarray) -> Tensor:
    """The share of each sentence's information that has a counterpart in the other; the lesser of the two.

    Args:
        lexicon: Holds each language's captions, and the links between their stems.
        pairs: [pairs, 2]: rows of those captions.
    """
    analyses = lexicon.first, lexicon.second
    sides = list(map(_stems, analyses))
    size = max(map(len, analyses)) + FIRST_STEM
    links = torch.zeros(size, size)
    shares = torch.ones(len(pairs))
    known = links[FIRST_STEM:, FIRST_STEM:][: len(lexicon.first), : len(lexicon.second)]
    known.copy_(lexicon.links().sqrt())
    for step, table in (1, links), (-1, links.T.contiguous()):
        targets = sides[::step][1]
        information = (len(targets) / (targets.token_counts(size) + 1)).log().clamp(min=0.1)
        for rows, cells, is_word in _cells(sides[::step], pairs[:, ::step], size):
            worth = information[cells[:, 0]] * is_word
            shares[rows] = shares[rows].minimum((table.take(cells).amax(1) * worth).sum(1) / worth.sum(1))
    return shares


def translation_table(sides: Sequence[Sentences], pairs: np.ndarray, size: int) -> Tensor:
    """[source id, target id]: t(target | source), by expectation maximisation. Padding has none.

    Args:
        sides: The sources' ids, and the targets'.
        pairs: [pairs, 2]: rows of `sides`.
        size: The number of ids.
    """
    table = torch.ones(size, size)
    table[PAD] = table[:, PAD] = 0
    batches = [cells for _, cells, _ in _cells(sides, pairs, size)]
    for _ in range(ITERATIONS):
        counts = torch.zeros_like(table)
        for cells in batches:
            counts.put_(cells, normalize(table.take(cells), p=1, dim=1), accumulate=True)
        table = normalize(counts, p=1, dim=1)
    return table


def _stems(analysis: Analysis) -> Sentences:
    return Sentences(np.split(analysis.stem_ids + FIRST_STEM, analysis.lengths.cumsum()[:-1]))


def _cells(sides: Sequence[Sentences], pairs: np.ndarray, size: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Some pairs, the place in the table of each of their links, [pairs, source, target], and their real targets."""
    first, second = torch.from_numpy(pairs.copy()).T
    for rows in length_batches(sides[0].lengths[first].maximum(sides[1].lengths[second]), budget=50_000):
        sources = pad(sides[0].padded(first[rows]), (1, 0), value=NULL)
        targets = sides[1].padded(second[rows])
        yield rows, sources[:, :, None] * size + targets[:, None], targets != PAD
