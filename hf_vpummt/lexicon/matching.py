"""From similarities, [first stems, second stems], to matchings and scores in which stems compete for each other."""

from collections.abc import Sequence

import torch
from rapidfuzz import distance, process
from torch import Tensor
from torch.nn.functional import normalize

from ..text.analysis import Analysis

TEMPERATURE = 0.03
FREQUENCY_POWER = 0.7  # Below 1, since two corpora never use a word equally often.
SCORE_TEMPERATURE = 0.05
LENIENCE = 0.1
COMMON_RATE = 0.02  # occurrences in a caption


def match(similarity: Tensor, analyses: Sequence[Analysis]) -> Tensor:
    """A soft many-to-many matching, by optimal transport between the two languages' word frequencies.

    Args:
        similarity: Of the commonest stems.
        analyses: Each language's captions.
    """
    kernel = _kernel(similarity, TEMPERATURE)
    rows, columns = _scales(kernel, analyses, FREQUENCY_POWER)
    plan = rows[:, None] * kernel * columns
    plan = plan / (plan.sum(1, keepdim=True) * plan.sum(0)).sqrt()
    return plan * (plan > 0.01)


def final_scores(similarity: Tensor, analyses: Sequence[Analysis]) -> Tensor:
    """What a `Lexicon` holds: similarities, with what is known beforehand of how vocabularies correspond.

    Args:
        similarity: Of all stems.
        analyses: Each language's captions.
    """
    first, second = analyses
    scores = without_hubs(similarity)
    scores += 0.4 * (_inherited(scores, first) + _inherited(scores.T, second).T)

    # A rare stem is often a form or a synonym of a commoner one, though seldom of a function word.
    left, right = ((analysis.rates / COMMON_RATE).log().clamp(max=0) for analysis in analyses)
    scores += 0.06 * left[:, None].maximum(right)

    # Half way to optimal transport: a stem that many want goes to the best, but one may have no counterpart.
    rows, columns = (scales.log() for scales in _scales(_kernel(scores, LENIENCE), analyses, power=0.5))
    return scores + 0.5 * LENIENCE * ((rows - rows.mean())[:, None] + (columns - columns.mean()))


def without_hubs(similarity: Tensor) -> Tensor:
    """CSLS (Conneau et al. 2018).

    Args:
        similarity: Of any two lists.
    """
    rows, columns = (similarity.topk(min(10, *similarity.shape), dim).values.mean(dim, True) for dim in (1, 0))
    return 2 * similarity - rows - columns


def _inherited(scores: Tensor, analysis: Analysis) -> Tensor:
    """For each row's stem, the translations of commoner stems that begin as it does. Stemming misses such kin."""
    shared = torch.from_numpy(process.cdist(analysis.stems, analysis.stems, scorer=distance.Prefix.similarity)).float()
    lengths = shared.diagonal()
    kinship = (4 * shared / (lengths[:, None] + lengths) - 1).clamp(min=0).tril(-1) * (shared >= lengths.median() / 2)
    kinship /= kinship.sum(1, keepdim=True).clamp(min=1)
    return kinship.to_sparse() @ (scores / SCORE_TEMPERATURE).softmax(1)


def _kernel(similarity: Tensor, temperature: float) -> Tensor:
    return ((similarity - similarity.max()) / temperature).clamp(min=-60).exp()


def _scales(kernel: Tensor, analyses: Sequence[Analysis], power: float) -> tuple[Tensor, Tensor]:
    """Sinkhorn's factors, which make rows and columns sum to a power of their stems' counts."""
    supply, demand = (
        normalize(analysis.counts[:size] ** power, p=1, dim=0)
        for analysis, size in zip(analyses, kernel.shape, strict=True)
    )
    columns = torch.ones_like(demand)
    for _ in range(15):
        rows = supply / (kernel @ columns)
        columns = demand / (rows @ kernel)
    return rows, columns
