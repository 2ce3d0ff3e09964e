"""Stems as points in a space of meanings, where a rare one profits from what is known of those near it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .counts import CONTEXT_STEMS
from .matching import LENIENCE

DIMENSIONS = 256
RIDGE = 3.0


def meanings_of(profiles: Sequence[Tensor]) -> Tensor:
    """[stems, dim], from a language's own captions: the principal components of its profiles.

    Args:
        profiles: One of each kind.
    """
    features = torch.cat([normalize(profile) for profile in profiles], dim=1)
    kernel = features @ features[:CONTEXT_STEMS].T
    variances, axes = torch.linalg.eigh(kernel[:CONTEXT_STEMS])
    return whitened((kernel @ axes / variances.clamp(min=1e-3).sqrt())[:, -DIMENSIONS:])


def predicted_similarity(meanings: Tensor, own: Sequence[Tensor], other: Sequence[Tensor], scores: Tensor) -> Tensor:
    """[own stems, other stems]: the cosine between one stem's meaning and that which the other's contexts predict.

    How contexts predict a meaning is learned within one language, and applied to the other's, translated.

    Args:
        meanings: [own stems, dim], of length one.
        own, other: Each language's profiles, of the same kinds.
        scores: [own stems, other stems]: the lexicon so far.
    """
    translated = normalize((scores.T[:CONTEXT_STEMS] / LENIENCE).softmax(1) @ meanings)
    own_contexts = torch.cat([normalize(profile @ meanings[:CONTEXT_STEMS]) for profile in own], dim=1)
    other_contexts = torch.cat([normalize(profile @ translated) for profile in other], dim=1)
    return meanings @ normalize(other_contexts @ regression(own_contexts, meanings, RIDGE)).T


def regression(inputs: Tensor, targets: Tensor, ridge: float) -> Tensor:
    """The weights, [input width, target width], of a ridge regression.

    Args:
        inputs, targets: A row for each example.
        ridge: The penalty, as a multiple of an input column's mean sum of squares.
    """
    gram = inputs.T @ inputs
    gram.diagonal().add_(ridge * gram.diagonal().mean() + 1e-6)
    return torch.cholesky_solve(inputs.T @ targets, torch.linalg.cholesky(gram))


def whitened(vectors: Tensor) -> Tensor:
    """Centred, of length one, and with the strongest directions turned down.

    Args:
        vectors: [count, dim].
    """
    vectors = vectors - vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    scales = (variances.clamp(min=0) + 0.1 * variances.mean() + 1e-9) ** -0.3
    return normalize(vectors @ (axes * scales @ axes.T))
