"""A dictionary without parallel text: pictures suggest a matching of stems, and self-learning refines it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.corpora import Corpora
from ..data.grounding import Grounding
from ..errors import InputError
from ..text.analysis import MAX_STEMS, Analysis
from . import profiles, signals
from .counts import CONTEXT_STEMS
from .grounded import PicturedStems
from .matching import LENIENCE, SCORE_TEMPERATURE, TEMPERATURE, final_scores, match
from .meanings import meanings_of, predicted_similarity, whitened
from .one_language import listed_scores, listed_words
from .pictures import picture_similarity

# Self-learning starts with the commonest stems, whose statistics are the surest.
FIRST_SIZE = 250
LATER_SIZES = (400, 500, 500, 800, 800, CONTEXT_STEMS, CONTEXT_STEMS, MAX_STEMS)
RESTARTS = 8
FIRST_ITERATIONS = 30


@dataclass
class Lexicon:
    """How alike the stems of two languages are.

    Args:
        first, second: Each language's captions.
        scores: [first stems, second stems]: similarity, corrected for stems that resemble everything.
        meanings: By the index of a language, a vector for each of its stems. Each language has a space of its own.
    """

    first: Analysis
    second: Analysis
    scores: Tensor
    meanings: dict[int, Tensor] = field(default_factory=dict)

    def flipped(self) -> "Lexicon":
        """The same lexicon, from the second language to the first."""
        meanings = {1 - side: vectors for side, vectors in self.meanings.items()}
        return Lexicon(self.second, self.first, self.scores.T, meanings)

    def probabilities(self, temperature: float = SCORE_TEMPERATURE) -> Tensor:
        """How likely each stem of the first language is to translate to each of the second.

        Args:
            temperature: A higher one leaves more to the runners-up.
        """
        return (self.scores / temperature).softmax(1)

    def joint_meanings(self) -> Tensor:
        """[first stems, any width]: what each stem means in its own language, beside what its translations do."""
        parts = [self.meanings[0]] if 0 in self.meanings else []
        if 1 in self.meanings:
            parts.append(normalize(self.probabilities() @ self.meanings[1]))
        return torch.cat(parts, dim=1)

    def links(self) -> Tensor:
        """How likely each pair of stems is, in whichever direction is likelier, and leniently: synonyms count."""
        return self.probabilities(LENIENCE).maximum(self.flipped().probabilities(LENIENCE).T)


class Profiles(NamedTuple):
    """One kind of profile in both languages, and how much it counts."""

    weight: float
    first: Tensor
    second: Tensor


def induce_lexicon(corpora: Corpora) -> Lexicon:
    """Match the stems of two languages by all the evidence that there is.

    Args:
        corpora: The captions, with any pictures, pairs and word list.
    """
    analyses = corpora.analyses
    if min(map(len, analyses)) < 2:
        raise InputError("Almost no word occurs three times, so no dictionary can be learned. Give more captions.")
    if corpora.grounding and corpora.has_one_language:
        scores = listed_scores(analyses[0], corpora.train[0].images, corpora.grounding)
        return Lexicon(analyses[0], listed_words(corpora.grounding), scores)
    first, second = analyses
    direct = _direct_evidence(corpora)
    company = list(map(profiles.company_profile, analyses))
    roles = list(map(profiles.role_profile, analyses))
    similarity = _first_matching(direct, company, roles, analyses)

    phrases = list(map(profiles.favour_content, map(profiles.phrase_profile, analyses), analyses))
    kinds = [
        Profiles(0.5, *map(profiles.favour_content, company, analyses)),
        Profiles(0.35, *phrases),
        Profiles(0.7, *roles),
        Profiles(0.35, *map(profiles.likeness_profile, company)),
        Profiles(0.25, *map(profiles.likeness_profile, phrases)),
    ]
    for size in LATER_SIZES:
        similarity = direct[:size, :size] + _agreement(kinds, match(similarity, analyses), size)
    meanings = _meanings(corpora, kinds[:3])
    evidence = _meaning_evidence(meanings, kinds[:3], final_scores(similarity, analyses))
    similarity = 0.8 * (similarity + (1.0 if corpora.grounding else 0.25) * evidence)
    return Lexicon(first, second, final_scores(similarity, analyses), meanings)


def _direct_evidence(corpora: Corpora) -> Tensor:
    """What needs no matching to be compared."""
    first, second = corpora.analyses
    evidence = 0.45 * signals.spelling_similarity(first, second)
    evidence += 0.2 * signals.loanword_similarity(first, second)
    evidence -= 0.025 * signals.frequency_gap(first, second)
    if corpora.store is not None:
        names = [captions.images for captions in corpora.train]
        seen, imagined = picture_similarity(corpora.analyses, names, corpora.store)
        evidence += 0.05 * seen + 0.25 * imagined if corpora.grounding else 0.2 * seen + 0.45 * imagined
    if corpora.grounding:
        evidence += _grounded_evidence(corpora, corpora.grounding)
    if len(pairs := np.concatenate([corpora.parallel, corpora.comparable])):
        evidence += signals.paired_similarity(first, second, pairs)
    if corpora.word_list:
        evidence += 0.5 * signals.listed_similarity(first, second, corpora.word_list)
    return evidence


def _grounded_evidence(corpora: Corpora, grounding: Grounding) -> Tensor:
    side = corpora.languages.index(grounding.language)
    known = corpora.analyses[side]
    words = _grounded_meanings(corpora, grounding)
    stems = PicturedStems(corpora.analyses[1 - side], corpora.train[1 - side].images, grounding)
    evidence = 0.35 * stems.effect_similarity(words) + 0.12 * stems.tag_similarity(words, known.counts.sqrt())
    return evidence if side else evidence.T


def _grounded_meanings(corpora: Corpora, grounding: Grounding) -> Tensor:
    """The only words that the picture-and-text model is given are these, of its own language."""
    known = corpora.analyses[corpora.languages.index(grounding.language)]
    return whitened(grounding.word_vectors(known.headwords))


def _meanings(corpora: Corpora, kinds: Sequence[Profiles]) -> dict[int, Tensor]:
    """By the index of a language: from the picture-and-text model or, failing that, from each language's captions."""
    if grounding := corpora.grounding:
        return {corpora.languages.index(grounding.language): _grounded_meanings(corpora, grounding)}
    return {0: meanings_of([kind.first for kind in kinds]), 1: meanings_of([kind.second for kind in kinds])}


def _meaning_evidence(meanings: dict[int, Tensor], kinds: Sequence[Profiles], scores: Tensor) -> Tensor:
    first = [kind.first for kind in kinds]
    second = [kind.second for kind in kinds]
    evidence = torch.zeros_like(scores)
    if 0 in meanings:
        evidence += predicted_similarity(meanings[0], first, second, scores)
    if 1 in meanings:
        evidence += predicted_similarity(meanings[1], second, first, scores.T).T
    return evidence


def _first_matching(direct: Tensor, company: list[Tensor], roles: list[Tensor], analyses: Sequence[Analysis]) -> Tensor:
    """The similarities of the commonest stems: the best of several noisy starts."""
    direct = direct[:FIRST_SIZE, :FIRST_SIZE]
    likely = direct - 0.3 * profiles.shape_gap(*(profile[:FIRST_SIZE, :FIRST_SIZE] for profile in company))
    kinds = [Profiles(1.0, *company), Profiles(0.5, *roles)]

    def start(seed: int) -> Tensor:
        generator = torch.Generator().manual_seed(seed)
        similarity = likely
        for spread in torch.linspace(TEMPERATURE, 0, FIRST_ITERATIONS):
            noise = spread * torch.randn(likely.shape, generator=generator)
            similarity = direct + _agreement(kinds, match(similarity + noise, analyses), FIRST_SIZE)
        return similarity

    return max(map(start, range(RESTARTS)), key=lambda found: float(found.amax(0).mean() + found.amax(1).mean()))


def _agreement(kinds: Sequence[Profiles], matching: Tensor, size: int) -> Tensor:
    """The weighted cosines between the first `size` profiles, each carried into the other's language."""
    total = torch.zeros(())
    for weight, first, second in kinds:
        first = first[:size, : matching.shape[0]]
        second = second[:size, : matching.shape[1]]
        carried = first @ matching
        # Both cosines divide the same product, each by its own two lengths.
        left = _inverse_lengths(carried, first)
        right = _inverse_lengths(second, second @ matching.T)
        total = torch.addcmul(total, carried @ second.T, left @ right.T, value=weight / 2)
    return total


def _inverse_lengths(*matrices: Tensor) -> Tensor:
    """[rows, matrices]"""
    return 1 / torch.stack([matrix.norm(dim=1) for matrix in matrices], dim=1).clamp(min=1e-6)
