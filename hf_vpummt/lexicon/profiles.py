"""Each stem described by the common stems of its own language, as [stems, context stems].

Profiles of two languages can be compared only through a matching of their context stems.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..text.analysis import Analysis
from .counts import CONTEXT_STEMS, count_cells, dense, shared_sentences, tally

FUNCTION_WORD_RATE = 0.15  # occurrences in a sentence
NEARNESS = (1.0, 0.6, 0.4)  # by distance
NEIGHBOUR_STEMS = 300
ROLES = 40
RIDGE = 3.0


def company_profile(analysis: Analysis) -> Tensor:
    """Which stems share a sentence with each stem, as sqrt(observed) - sqrt(expected).

    Args:
        analysis: One language's captions.
    """
    observed = shared_sentences(analysis).fill_diagonal_(0)
    return (observed + 0.1).sqrt() - (_expected(observed) + 0.1).sqrt()


def phrase_profile(analysis: Analysis) -> Tensor:
    """Which stems stand near each stem, as pointwise mutual information.

    Sides and function words are ignored, since languages differ in both.

    Args:
        analysis: One language's captions.
    """
    is_function_word = np.append(analysis.rates.numpy() > FUNCTION_WORD_RATE, False)  # The last is for rare stems.
    kept = ~is_function_word[analysis.stem_ids]
    stems = analysis.stem_ids[kept]
    sentences = analysis.sentence_ids[kept]
    observed = torch.zeros(len(analysis), min(len(analysis), CONTEXT_STEMS))
    for distance, weight in enumerate(NEARNESS, 1):
        together = sentences[:-distance] == sentences[distance:]
        follows = count_cells(stems[:-distance][together], stems[distance:][together], (len(analysis),) * 2)
        observed += weight * dense((follows + follows.T)[:, :CONTEXT_STEMS])
    observed.fill_diagonal_(0)
    return ((observed + 1) / (_expected(observed) + 1)).log()


def favour_content(profile: Tensor, analysis: Analysis) -> Tensor:
    """Turn down the commonest context stems: they tell of grammar more than of meaning.

    Args:
        profile: A company or phrase profile.
        analysis: The captions that it was made from.
    """
    return profile / (1 + analysis.rates[:CONTEXT_STEMS] / FUNCTION_WORD_RATE)


def role_profile(analysis: Analysis) -> Tensor:
    """Which stems have the same neighbours, affixes and place. This holds whatever a language's word order is.

    Args:
        analysis: One language's captions.
    """
    affixes = analysis.affix_ids.max() + 1
    starts = np.repeat(analysis.lengths.cumsum() - analysis.lengths, analysis.lengths)
    tenths = 10 * (np.arange(len(starts)) - starts) // analysis.lengths[analysis.sentence_ids]

    def shares(values: np.ndarray, width: int) -> Tensor:
        return _centred(dense(tally(analysis, values, width)).sqrt())

    parts = [shares(analysis.neighbours(offset), NEIGHBOUR_STEMS) for offset in (-1, 1)]
    parts += [0.7 * shares(analysis.affix_ids, affixes), 0.4 * shares(tenths, 10)]
    own = torch.cat(parts, dim=1)

    # A rare stem has few neighbours in common with any other, but their kinds agree.
    common = own[:NEIGHBOUR_STEMS]
    roles = normalize(own @ common.T @ torch.linalg.eigh(common @ common.T).eigenvectors[:, -ROLES:]).numpy()
    for offset in -2, -1, 1, 2:
        neighbours = tally(analysis, analysis.neighbours(offset), len(analysis))
        parts.append(_centred(torch.from_numpy(neighbours @ roles)) / abs(offset))
    parts += [0.5 * shares(np.roll(analysis.affix_ids, offset), affixes) for offset in (-1, 1)]
    return likeness_profile(torch.cat(parts, dim=1))


def likeness_profile(features: Tensor) -> Tensor:
    """Each stem as a ridge regression on the other context stems.

    Args:
        features: [stems, any width], commonest first.
    """
    features = normalize(features)
    kernel = features @ features[:CONTEXT_STEMS].T
    common = kernel[:CONTEXT_STEMS]
    return (kernel @ torch.linalg.inv(common + RIDGE * torch.eye(len(common)))).fill_diagonal_(0)


def shape_gap(first: Tensor, second: Tensor) -> Tensor:
    """Distances between sorted profiles, which need no matching (Artetxe et al. 2018).

    Args:
        first, second: Profiles of one kind, in each language.
    """
    width = min(first.shape[1], second.shape[1])
    return torch.cdist(normalize(first[:, :width].sort().values), normalize(second[:, :width].sort().values))


def _expected(observed: Tensor) -> Tensor:
    return observed.sum(1, keepdim=True) * observed.sum(0) / observed.sum().clamp(min=1)


def _centred(rows: Tensor) -> Tensor:
    rows = normalize(rows)
    return normalize(rows - rows.mean(0))
