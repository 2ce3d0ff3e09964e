"""Evidence in the text that compares two languages' stems directly, as [first stems, second stems]."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
from anyascii import anyascii
from rapidfuzz import distance, process
from torch import Tensor

from ..errors import InputError
from ..text.analysis import Analysis
from .counts import count_cells, dense, occurrences_of

logger = logging.getLogger(__name__)

_SAME_SOUND = str.maketrans("cqzv", "kksf")  # Latin letters between which borrowings and romanisations waver
_VOWEL_OR_SIGN = re.compile("[aeiouyhw]|[^a-z]")
_DOUBLED = re.compile(r"(.)\1")


def spelling_similarity(first: Analysis, second: Analysis) -> Tensor:
    """Shared character pairs, counted only where most are shared. Zero between scripts.

    Args:
        first, second: Each language's captions.
    """
    stems = first.stems + second.stems
    columns: dict[str, int] = defaultdict(count().__next__)
    cells = []
    for row, stem in enumerate(stems):
        pairs = dict.fromkeys(map(str.__add__, f"^{stem}", f"{stem}$"))
        cells += [(row, columns[pair]) for pair in pairs]
    stem_ids, pair_ids = np.array(cells).T
    table = count_cells(stem_ids, pair_ids, shape=(len(stems), len(columns)))
    sizes = torch.from_numpy(table.sum(1))
    shared = dense(table[: len(first)] @ table[len(first) :].T)
    dice = 2 * shared / (sizes[: len(first), None] + sizes[len(first) :])
    return (dice - 0.4).clamp(min=0) / 0.6


def loanword_similarity(first: Analysis, second: Analysis) -> Tensor:
    """Shared consonants once romanised, in any script. Short words count less, as they agree by chance.

    Args:
        first, second: Each language's captions.
    """
    sides = [list(map(_consonants, analysis.headwords)) for analysis in (first, second)]
    likeness = torch.from_numpy(process.cdist(*sides, scorer=distance.Indel.normalized_similarity))
    left, right = (torch.tensor([len(word) for word in words]) for words in sides)
    certainty = ((left[:, None].minimum(right) - 1) / 3).clamp(0, 1)
    return certainty * (likeness - 0.6).clamp(min=0) / 0.4


def frequency_gap(first: Analysis, second: Analysis) -> Tensor:
    """The distance between the logarithms of two stems' rates, for the same amount of content.

    Args:
        first, second: Each language's captions.
    """
    left, right = ((analysis.rates / analysis.information).log() for analysis in (first, second))
    return (left[:, None] - right).abs()


def paired_similarity(first: Analysis, second: Analysis, pairs: np.ndarray) -> Tensor:
    """Correlation over sentences that are known to say much the same; shrunk where they are few.

    Args:
        first, second: Each language's captions.
        pairs: [count, 2], their rows.
    """
    left = occurrences_of(first)[:, pairs[:, 0]]
    right = occurrences_of(second)[:, pairs[:, 1]]
    left_counts = torch.from_numpy(left.sum(1))[:, None]
    right_counts = torch.from_numpy(right.sum(1))
    excess = dense(left @ right.T) - left_counts * right_counts / len(pairs)
    return excess / ((left_counts + 1) * (right_counts + 1)).sqrt()


def listed_similarity(first: Analysis, second: Analysis, word_list: Sequence[tuple[str, str]]) -> Tensor:
    """One for each entry whose words both have a common stem.

    Args:
        first, second: Each language's captions.
        word_list: Known translations. It may give either language first.
    """
    readings = [[(first.find(entry[side]), second.find(entry[1 - side])) for entry in word_list] for side in (0, 1)]
    found = max(([stems for stems in reading if min(stems) >= 0] for reading in readings), key=len)
    if not found:
        raise InputError(f"none of the word list's {len(word_list):,} entries is a pair of words from the captions")
    if unused := len(word_list) - len(found):
        logger.info(
            f"{unused:,} of the word list's {len(word_list):,} entries are phrases, or words that the captions seldom "
            "have. Teach them to the finished model, with `vpummt train --model MODEL --word-list FILE`."
        )
    return torch.zeros(len(first), len(second)).index_put(tuple(torch.tensor(found).T), torch.ones(()))


def _consonants(word: str) -> str:
    romanised = anyascii(word).lower().translate(_SAME_SOUND)
    return _DOUBLED.sub(r"\1", _VOWEL_OR_SIGN.sub("", romanised))
