"""RIBES (Isozaki et al. 2010): how well the words that two sentences share agree in order."""

import math
from collections.abc import Sequence
from itertools import combinations, starmap
from operator import lt

from .protocols import spell

ALPHA = 0.25  # the power of the precision
BETA = 0.10  # the power of the brevity penalty


def sentence_ribes(hypothesis: Sequence[str], reference: Sequence[str]) -> float:
    """From 0 to 1: the normalised Kendall's tau of the word order, times the two penalties.

    Args:
        hypothesis: The translation's words.
        reference: The reference's.
    """
    order = word_order(hypothesis, reference)
    if len(order) < 2:  # There is no pair to rank, which is no fault where the reference has one word.
        agreement = float(len(order) == len(reference) == 1)
    else:
        agreement = sum(starmap(lt, combinations(order, 2))) / math.comb(len(order), 2)
    if not agreement:
        return 0.0
    brevity = min(1.0, math.exp(1 - len(reference) / len(hypothesis)))
    return agreement * (len(order) / len(hypothesis)) ** ALPHA * brevity**BETA


def word_order(hypothesis: Sequence[str], reference: Sequence[str]) -> list[int]:
    """The place in the reference of each word of the hypothesis that can be placed beyond doubt.

    Args:
        hypothesis: The translation's words.
        reference: The reference's.
    """
    ours, theirs = spell(hypothesis, reference)
    places = (_place(position, ours, theirs) for position in range(len(ours)))
    return [place for place in places if place is not None]


def _place(position: int, hypothesis: str, reference: str) -> int | None:
    """Widen the word's context, to the right before the left, until it occurs once in each sentence."""
    for width in range(len(hypothesis)):
        shared = False
        for start in (position, position - width):
            if start < 0 or start + width >= len(hypothesis):
                continue
            context = hypothesis[start : start + width + 1]
            if (found := reference.find(context)) >= 0:
                if found == reference.rfind(context) and hypothesis.find(context) == hypothesis.rfind(context):
                    return found + position - start
                shared = True
        if not shared:
            break
    return None
