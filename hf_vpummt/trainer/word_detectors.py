"""Fit a model's word detectors to the pictured captions."""

from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from torch import Tensor

from ..network.word_detectors import WordDetectors
from ..objectives.training_data import TrainingData
from ..text.token_ids import FIRST_ORDINARY
from ..vision.features import present_regions, stack_pictures

PICTURES_AT_A_TIME = 256
PLACING_BATCHES = 3
MAIN_DIFFERENCES = 32
PRIOR_PICTURES = 20  # A token's mean is shrunk as if it had also been seen with so many average pictures.


@torch.no_grad()
def fit_detectors(detectors: WordDetectors, data: Sequence[TrainingData]) -> None:
    """Linear discriminant analysis, with one covariance for all tokens.

    Args:
        detectors: They are changed in place, unless no caption has a picture.
        data: Each of the run's corpora.
    """
    width, components = detectors.whitening.shape
    counts = torch.zeros(len(detectors.words))
    sums = torch.zeros(len(counts), width)
    scatter = torch.zeros(width, width)
    total = torch.zeros(width)
    seen = 0
    for ids, features in _pictured_captions(data):
        pictures = detectors.summarise(features, present_regions(features))
        tokens, places = ids.unique(return_inverse=True)
        has_token = torch.zeros(len(ids), len(tokens)).scatter_(1, places, 1.0)
        counts[tokens] += has_token.sum(0)
        sums[tokens] += has_token.T @ pictures
        scatter += pictures.T @ pictures
        total += pictures.sum(0)
        seen += len(ids)
    if not seen:
        return
    centre = total / seen
    variances, axes = torch.linalg.eigh(scatter / seen - centre.outer(centre))
    variances = variances[-components:].abs()
    axes = axes[:, -components:]
    spreads = (variances + variances[0] + 1e-3 * variances.mean() + 1e-9).sqrt()
    whitening = axes / spreads
    words = (sums - counts.outer(centre)) @ whitening / (counts[:, None] + PRIOR_PICTURES)
    words[:FIRST_ORDINARY] = 0
    detectors.centre.copy_(centre)
    detectors.whitening.copy_(whitening)
    detectors.words.copy_(words)
    detectors.placing.copy_(_placing(detectors, (axes * spreads).T, data))


def _placing(detectors: WordDetectors, patterns: Tensor, data: Sequence[TrainingData]) -> Tensor:
    """`patterns`, less the main ways in which the regions of any picture differ, such as sky from ground."""
    features = torch.cat([features for _, features in islice(_pictured_captions(data), PLACING_BATCHES)])
    parts = []
    kinds = patterns.split([spec.dim for spec in detectors.specs], dim=1)
    for own, rows in zip(kinds, detectors.directions(features), strict=True):
        differences = (rows - rows.mean(1, keepdim=True)).flatten(0, 1)
        variances, axes = torch.linalg.eigh(differences.T @ differences)
        floor = variances[-MAIN_DIFFERENCES:][0].abs() + 1e-6
        parts.append(own @ (axes * floor / (variances.abs() + floor)) @ axes.T)
    return torch.cat(parts, dim=1)


def _pictured_captions(data: Sequence[TrainingData]) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of token ids, with their pictures' features."""
    for part in data:
        if (store := part.corpora.store) is None:
            continue
        for sentences, usable in zip(part.sentences, part.usable, strict=True):
            pictured = usable[sentences.images[usable.numpy()].astype(bool)]
            for rows in pictured.split(PICTURES_AT_A_TIME):
                if pictures := stack_pictures(store.read(sentences.images[rows.numpy()])):
                    yield sentences.padded(rows), pictures.features
