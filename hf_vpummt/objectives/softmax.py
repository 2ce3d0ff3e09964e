"""The sampled softmax: which tokens a step's targets are compared with."""

import math

import torch
from torch import Tensor

from ..runtime.randomness import uniform

FOREIGN_SHARE = 0.02
SIZE_MULTIPLE = 128  # CPU kernels are compiled for each shape, so keep the shapes few.


def sampling_weights(counts: Tensor, vocabularies: Tensor) -> Tensor:
    """How readily each language's softmax draws each token, [languages, vocabulary].

    A common word of the other language shares its translation's embedding, so it is a likely mistake.

    Args:
        counts: [languages, vocabulary]: how often each token occurs.
        vocabularies: [languages, vocabulary]: whether the language may write it.
    """
    return counts + FOREIGN_SHARE * counts.flip(0) * vocabularies


def sample_vocabulary(targets: Tensor, weights: Tensor, samples: int) -> Tensor:
    """Each token's chance of being in the softmax, or zero if it was left out this time.

    The targets are always in. Others are drawn by priority sampling (Duffield et al. 2007), so that the sum of
    their scores over their chances estimates the whole denominator without bias.

    Args:
        targets: [batch, length].
        weights: [vocabulary]: how readily each token is drawn.
        samples: How many tokens to draw, at least, besides the targets.
    """
    weights = (weights + 0.1).index_fill(0, targets.flatten(), torch.inf)
    priorities = weights / (1 - uniform(weights.shape))
    size = math.ceil((int(weights.isinf().sum()) + samples) / SIZE_MULTIPLE) * SIZE_MULTIPLE
    if size >= len(weights):
        return torch.ones_like(weights)
    threshold = priorities.kthvalue(len(weights) - size).values
    return (weights / threshold).clamp(max=1) * (priorities > threshold)
