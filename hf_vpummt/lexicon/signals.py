"""Evidence that two stems mean the same.

Pictures, spelling, frequency and paired sentences compare two languages directly, as [first stems, second stems].
Profiles describe each stem by the common stems of its own language, so they need a matching to be compared.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from ..text.analysis import Analysis
from ..vision.features import Picture
from ..vision.store import FeatureStore

logger = logging.getLogger(__name__)

CONTEXT_STEMS = 600
PICTURE_COMPONENTS = 200


def picture_similarity(
    analyses: Sequence[Analysis], names: Sequence[Sequence[str | None]], pictures: FeatureStore
) -> Tensor:
    """Cosines between the stems' summed pictures, centred and partly whitened, shrunk where pictures are few."""
    scatter, sums, seen = torch.zeros(()), [], []
    for analysis, language_names in zip(analyses, names, strict=True):
        pictured = [index for index, name in enumerate(language_names) if name]
        if not pictured:
            return torch.zeros(*map(len, analyses))
        occurrences, total, per_stem = occurrences_of(analysis).tocsc(), torch.zeros(()), torch.zeros(())
        for start in range(0, len(pictured), 4096):
            rows = pictured[start : start + 4096]
            summaries = {name: _summarise(pictures[str(name)]) for name in {language_names[row] for row in rows}}
            vectors = torch.stack([summaries[language_names[row]] for row in rows])
            scatter, total = scatter + vectors.T @ vectors, total + vectors.sum(0)
            per_stem = per_stem + torch.from_numpy(occurrences[:, rows] @ vectors.numpy())
        seen.append(torch.from_numpy(occurrences[:, pictured].sum(1))[:, None])
        scatter = scatter - total.outer(total) / len(pictured)
        sums.append(per_stem - seen[-1] * total / len(pictured))
    variances, axes = (part[..., -PICTURE_COMPONENTS:] for part in torch.linalg.eigh(scatter))
    whitening = axes / (variances.abs() + 1e-3 * variances.mean() + 1e-9) ** 0.25
    first, second = (normalize(s @ whitening) * (n / (n + 5)).sqrt() for s, n in zip(sums, seen, strict=True))
    return first @ second.T


def _summarise(picture: Picture) -> Tensor:
    """The whole picture: each row counts by its area and by the detector's confidence."""
    areas = (picture.boxes[:, 2:] - picture.boxes[:, :2]).prod(1).clamp(min=0.01)
    return normalize((areas * picture.scores) @ normalize(picture.features), dim=0)


def spelling_similarity(first: Analysis, second: Analysis) -> Tensor:
    """Shared character pairs, counted only where most are shared. Zero between scripts."""
    columns: dict[str, int] = defaultdict(count().__next__)
    pairs = [
        (row, columns[pair])
        for row, stem in enumerate(first.stems + second.stems)
        for pair in dict.fromkeys(map(str.__add__, f"^{stem}", f"{stem}$"))
    ]
    table = sparse.csr_array((np.ones(len(pairs), np.float32), tuple(np.array(pairs).T)))
    sizes = torch.from_numpy(table.sum(1))
    shared = _dense(table[: len(first)] @ table[len(first) :].T)
    dice = 2 * shared / (sizes[: len(first), None] + sizes[len(first) :])
    return (dice - 0.4).clamp(min=0) / 0.6


def frequency_gap(first: Analysis, second: Analysis) -> Tensor:
    rates = [(analysis.counts / len(analysis.lengths)).log() for analysis in (first, second)]
    return (rates[0][:, None] - rates[1]).abs()


def paired_similarity(first: Analysis, second: Analysis, pairs: np.ndarray) -> Tensor:
    """Correlation over `pairs`, [count, 2], of sentences known to say much the same; shrunk where they are few."""
    left, right = occurrences_of(first)[:, pairs[:, 0]], occurrences_of(second)[:, pairs[:, 1]]
    left_counts, right_counts = torch.from_numpy(left.sum(1))[:, None], torch.from_numpy(right.sum(1))
    excess = _dense(left @ right.T) - left_counts * right_counts / len(pairs)
    return excess / ((left_counts + 1) * (right_counts + 1)).sqrt()


def listed_similarity(first: Analysis, second: Analysis, word_list: Sequence[tuple[str, str]]) -> Tensor:
    """One for each entry whose words both have a common stem. The list may give either language first."""
    readings = [[(first.find(entry[side]), second.find(entry[1 - side])) for entry in word_list] for side in (0, 1)]
    found = max(([stems for stems in reading if min(stems) >= 0] for reading in readings), key=len)
    if not found:
        raise InputError(f"none of the word list's {len(word_list):,} entries is a pair of words from the captions")
    logger.info(f"{len(found):,} of the word list's {len(word_list):,} entries are words that the captions use.")
    return torch.zeros(len(first), len(second)).index_put(tuple(torch.tensor(found).T), torch.ones(()))


def company_profile(analysis: Analysis) -> Tensor:
    """Which stems share a sentence with each stem, as sqrt(observed) - sqrt(expected)."""
    observed = _dense(occurrences_of(analysis) @ occurrences_of(analysis)[:CONTEXT_STEMS].T).fill_diagonal_(0)
    expected = observed.sum(1, keepdim=True) * observed.sum(0) / observed.sum().clamp(min=1)
    return (observed + 0.1).sqrt() - (expected + 0.1).sqrt()


def shape_gap(first: Tensor, second: Tensor) -> Tensor:
    """Distances between sorted profiles, which need no matching (Artetxe et al. 2018)."""
    width = min(first.shape[1], second.shape[1])
    return torch.cdist(normalize(first[:, :width].sort().values), normalize(second[:, :width].sort().values))


def role_profile(analysis: Analysis) -> Tensor:
    """Which stems have the same neighbours, suffixes and place. This holds whatever a language's word order is."""
    starts = np.repeat(analysis.lengths.cumsum() - analysis.lengths, analysis.lengths)
    tenths = 10 * (np.arange(len(starts)) - starts) // analysis.lengths[analysis.sentence_ids]
    tallies = [(1.0, _tally(analysis, analysis.neighbours(offset), CONTEXT_STEMS)) for offset in (-1, 1)]
    tallies += [(0.5, _tally(analysis, values, values.max() + 1)) for values in (analysis.suffix_ids, tenths)]
    parts = [(weight, normalize(_dense(tally).sqrt())) for weight, tally in tallies]
    return likeness_profile(torch.cat([weight * normalize(part - part.mean(0)) for weight, part in parts], dim=1))


def likeness_profile(features: Tensor, ridge: float = 3.0) -> Tensor:
    """Each stem's features as a ridge regression on those of the other common stems."""
    features = normalize(features)
    kernel = features @ features[:CONTEXT_STEMS].T
    common = kernel[:CONTEXT_STEMS]
    return (kernel @ torch.linalg.inv(common + ridge * torch.eye(len(common)))).fill_diagonal_(0)


def occurrences_of(analysis: Analysis) -> sparse.csr_array:
    """[stems, sentences], of zeros and ones."""
    return _tally(analysis, analysis.sentence_ids, len(analysis.lengths)).sign()


def _tally(analysis: Analysis, columns: np.ndarray, width: int) -> sparse.csr_array:
    """[stems, width]: how often each stem meets each value of `columns`. Values out of range are left out."""
    known = (analysis.stem_ids >= 0) & (columns >= 0) & (columns < width)
    ones = np.ones(known.sum(), np.float32)
    return sparse.csr_array((ones, (analysis.stem_ids[known], columns[known])), shape=(len(analysis), width))


def _dense(matrix: sparse.csr_array) -> Tensor:
    return torch.from_numpy(matrix.toarray())
