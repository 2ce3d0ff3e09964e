"""The chance that a lexicon's entry is right: a logistic regression on what a run can see without translations.

`training/lexicon_calibration.py` fits the weights, which are the same for every pair of languages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..data.corpora import Corpora
from .induction import Lexicon, induce_lexicon
from .matching import LENIENCE
from .profiles import FUNCTION_WORD_RATE
from .stability import agreement, induce_from_halves

SHORTLIST = 3  # A stem's best matches, among which the likeliest is chosen.
MOST_CAPTIONS = 15_000  # The weights were fitted on no more.

# Where the fit is no guide, probabilities are kept down.
CAUTION = 35  # They are scaled by captions / (captions + this): a small corpus has few sure entries to fit on.
SUREST_BY_VOTES = (0.6, 0.85, 0.99)  # for an entry that none, one or both of the halves found, where they could
SUREST_UNSTABLE = 0.85  # A matching that has gone wrong as a whole is sure of some of its mistakes.
LEAST_AGREEMENT = 0.35  # of the halves with the whole, for a lexicon to count as stable
SUREST_SHARED_FUNCTION_WORD = 0.5  # Word alignments link any two that most captions have, such as "is" and an article.

WEIGHTS = {
    "constant": -0.87,
    "score": 9.24,
    "margin": -0.15,
    "reverse margin": 0.03,
    "count": 0.11,
    "translation's rank": -0.1,
    "in the halves": -0.36,
    "support of the halves": 1.64,
    "size": 0.4,
    "stability": 0.73,
    "score by size": 0.44,
    "score by stability": 1.54,
    "one language": -0.82,
}


class Candidates(NamedTuple):
    """Each stem's translations, likeliest first.

    Args:
        stems: [first stems, count]: ids of the second language's stems.
        probabilities: Likewise, the chance that each is right. Synonyms are all right, so a row need not sum to 1.
    """

    stems: Tensor
    probabilities: Tensor


class Evidence(NamedTuple):
    """What is known of some entries. Every tensor is [first stems, candidates].

    Args:
        features: The regression's inputs.
        ceilings: The highest probability that each entry may have.
        captions: How many the smaller corpus has.
    """

    features: dict[str, Tensor]
    ceilings: Tensor
    captions: int

    def probabilities(self) -> Tensor:
        """The chance that each entry is right."""
        logits = torch.stack([weight * self.features[name] for name, weight in WEIGHTS.items()]).sum(0)
        return (logits.sigmoid() * self.captions / (self.captions + CAUTION)).minimum(self.ceilings)


@dataclass
class CalibratedLexicon:
    """A lexicon, with what tells how far to trust it.

    Args:
        whole: Induced from all captions.
        halves: Induced from each half of them.
        captions: How many the smaller corpus has.
        has_one_language: Whether the other's words come from a list, so that the right one may be lacking.
    """

    whole: Lexicon
    halves: Sequence[Lexicon]
    captions: int
    has_one_language: bool = False

    @classmethod
    def induce(cls, corpora: Corpora) -> "CalibratedLexicon":
        """Induce all three.

        Args:
            corpora: As for `induce_lexicon`.
        """
        captions = min(len(set(side.texts)) for side in corpora.train if side)
        return cls(induce_lexicon(corpora), induce_from_halves(corpora), captions, corpora.has_one_language)

    def flipped(self) -> "CalibratedLexicon":
        """The same, from the second language to the first. That must have captions."""
        return replace(self, whole=self.whole.flipped(), halves=[half.flipped() for half in self.halves])

    def candidates(self, count: int = 1) -> Candidates:
        """The likeliest translations of each stem of the first language.

        Args:
            count: How many of each. The second language may have fewer stems.
        """
        stems = self.best_matches(max(count, SHORTLIST))
        probabilities, order = self.evidence(stems).probabilities().sort(descending=True, stable=True)
        return Candidates(stems.gather(1, order[:, :count]), probabilities[:, :count])

    def best_matches(self, count: int) -> Tensor:
        """[first stems, count]: the second language's stems with the highest scores.

        Args:
            count: How many of each, at most.
        """
        return self.whole.scores.topk(min(count, len(self.whole.second))).indices

    def evidence(self, stems: Tensor) -> Evidence:
        """What speaks for and against some entries.

        Args:
            stems: [first stems, any count]: the translations to judge.
        """
        whole = self.whole
        words = torch.arange(len(stems))[:, None].expand_as(stems)
        height, width = self.halves[0].scores.shape
        in_halves = (words < height) & (stems < width)
        rows = words.clamp(max=height - 1)
        columns = stems.clamp(max=width - 1)
        support = torch.stack([half.probabilities(LENIENCE)[rows, columns] for half in self.halves]).mean(0)
        votes = torch.stack([_is_best_either_way(half.scores, rows, columns) for half in self.halves]).sum(0)

        score = whole.scores[words, stems]
        size = math.log(min(self.captions, MOST_CAPTIONS) / MOST_CAPTIONS)
        shared = sum(agreement(whole, half) for half in self.halves) / len(self.halves)
        stability = math.log(0.03 + shared)
        features = {
            "constant": torch.ones_like(score),
            "score": score,
            "margin": _margins(whole.scores, words, stems),
            "reverse margin": _margins(whole.scores.T, stems, words),
            "count": whole.first.counts[words].log(),
            "translation's rank": stems.log1p(),
            "in the halves": in_halves.float(),
            "support of the halves": support * in_halves,
            "size": torch.full_like(score, size),
            "stability": torch.full_like(score, stability),
            "score by size": score * size,
            "score by stability": score * stability,
            "one language": torch.full_like(score, float(self.has_one_language)),
        }

        ceilings = torch.tensor(SUREST_BY_VOTES)[votes.where(in_halves, len(self.halves))]
        are_function_words = whole.first.rates[words].minimum(whole.second.rates[stems]) > FUNCTION_WORD_RATE
        ceilings[are_function_words & (features["reverse margin"] < 0)] = SUREST_SHARED_FUNCTION_WORD
        if shared < LEAST_AGREEMENT:
            ceilings.clamp_(max=SUREST_UNSTABLE)
        return Evidence(features, ceilings, self.captions)


def _margins(scores: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """By how much each cell beats the best other cell of its row."""
    best = scores.topk(2)
    is_best = best.indices[rows, 0] == columns
    return scores[rows, columns] - best.values[rows, is_best.long()]


def _is_best_either_way(scores: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    return (scores.argmax(1)[rows] == columns) | (scores.argmax(0)[columns] == rows)
