"""A dictionary without parallel text: pictures suggest a matching of stems, and self-learning refines it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.corpora import Corpora
from ..errors import InputError
from ..text.analysis import MAX_STEMS, Analysis
from . import signals

# Self-learning starts with the commonest stems, whose statistics are the surest.
FIRST_SIZE = 250
LATER_SIZES = (500,) * 4 + (800,) * 4 + (MAX_STEMS,)
RESTARTS, FIRST_ITERATIONS = 8, 30
TEMPERATURE = 0.03

Profiles = list[tuple[float, list[Tensor]]]  # each kind's weight, and its profiles in both languages


@dataclass
class Lexicon:
    first: Analysis
    second: Analysis
    scores: Tensor  # [first stems, second stems]: similarity, corrected for stems that resemble everything

    def flipped(self) -> "Lexicon":
        return Lexicon(self.second, self.first, self.scores.T)

    def probabilities(self, temperature: float = 0.05) -> Tensor:
        """How likely each stem of the first language is to translate to each of the second."""
        return (self.scores / temperature).softmax(1)

    def entries(self, candidates: int = 1) -> Iterator[tuple[str, str, float, int]]:
        """Word, translation, probability and the word's count, commonest words first."""
        best = self.probabilities().topk(min(candidates, len(self.second)))
        for index, word in enumerate(self.first.headwords):
            for probability, other in zip(best.values[index].tolist(), best.indices[index].tolist(), strict=True):
                yield word, self.second.headwords[other], probability, int(self.first.counts[index])


def induce_lexicon(corpora: Corpora) -> Lexicon:
    """Match the stems of two languages by all the evidence that there is.

    Args:
        corpora: The captions, with any pictures, pairs and word list.
    """
    analyses, pictures, word_list = corpora.analyses, corpora.store, corpora.word_list
    names = [captions.images for captions in corpora.train]
    pairs = np.concatenate([corpora.parallel, corpora.comparable])
    first, second = analyses
    if min(map(len, analyses)) < 2:
        raise InputError("Almost no word occurs three times, so no dictionary can be learned. Give more captions.")
    direct = 0.5 * signals.spelling_similarity(first, second) - 0.04 * signals.frequency_gap(first, second)
    if pictures is not None:
        direct += 0.5 * signals.picture_similarity(analyses, names, pictures)
    if len(pairs):
        direct += signals.paired_similarity(first, second, pairs)
    if word_list:
        direct += 0.5 * signals.listed_similarity(first, second, word_list)
    company = [signals.company_profile(analysis) for analysis in analyses]
    profiles = [
        (1.0, company),
        (0.5, [signals.role_profile(analysis) for analysis in analyses]),
        (0.3, [signals.likeness_profile(profile) for profile in company]),
    ]

    def refine(similarity: Tensor, size: int, profiles: Profiles) -> Tensor:
        matching = _match(similarity, first.counts, second.counts)[: signals.CONTEXT_STEMS, : signals.CONTEXT_STEMS]
        agreement = sum(weight * _compare(left[:size], right[:size], matching) for weight, (left, right) in profiles)
        return direct[:size, :size] + agreement

    commonest = [profile[:FIRST_SIZE, :FIRST_SIZE] for profile in company]
    likely = direct[:FIRST_SIZE, :FIRST_SIZE] - 0.3 * signals.shape_gap(*commonest)

    def start(seed: int) -> Tensor:
        similarity, lots = likely, torch.Generator().manual_seed(seed)
        for spread in torch.linspace(TEMPERATURE, 0, FIRST_ITERATIONS):
            noise = spread * torch.randn(likely.shape, generator=lots)
            similarity = refine(similarity + noise, FIRST_SIZE, profiles[:2])
        return similarity

    similarity = max(map(start, range(RESTARTS)), key=lambda found: float(found.amax(0).mean() + found.amax(1).mean()))
    for size in LATER_SIZES:
        similarity = refine(similarity, size, profiles)
    return Lexicon(first, second, _without_hubs(similarity))


def _match(similarity: Tensor, first_counts: Tensor, second_counts: Tensor) -> Tensor:
    """A soft many-to-many matching, by optimal transport between the two languages' word frequencies."""
    kernel = ((similarity - similarity.max()) / TEMPERATURE).clamp(min=-60).exp()
    supply, demand = first_counts[: len(kernel)], second_counts[: kernel.shape[1]]
    supply, demand, columns = supply / supply.sum(), demand / demand.sum(), torch.ones_like(demand)
    for _ in range(15):
        rows = supply / (kernel @ columns)
        columns = demand / (rows @ kernel)
    plan = rows[:, None] * kernel * columns
    plan = plan / (plan.sum(1, keepdim=True) * plan.sum(0)).sqrt()
    return plan * (plan > 0.01)


def _compare(left: Tensor, right: Tensor, matching: Tensor) -> Tensor:
    """Cosines between profiles, each carried into the other's language."""
    left, right = left[:, : len(matching)], right[:, : matching.shape[1]]
    return (normalize(left @ matching) @ normalize(right).T + normalize(left) @ normalize(right @ matching.T).T) / 2


def _without_hubs(similarity: Tensor) -> Tensor:
    """CSLS (Conneau et al. 2018)."""
    rows, columns = (similarity.topk(min(10, *similarity.shape), dim).values.mean(dim, True) for dim in (1, 0))
    return 2 * similarity - rows - columns
