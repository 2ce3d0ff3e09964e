"""The best few of many scores. On a CPU, `topk` is thirty times slower than NumPy's `argmax`."""

import numpy as np
import torch
from torch import Tensor

BLOCK = 64  # scores whose maximum is taken at once
MOST_PASSES = 16  # Past this many, `topk` is the faster.
PASSES_OVER_ALL = 5  # Past this many, it pays to find the blocks that are worth a look.
FEW_SCORES = 2**13  # For these, calls take longer than the work.


def top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each row's highest values, from the highest, and their places.

    Args:
        scores: [rows, width], in float32. They are spoilt.
        count: How many, if the rows are that wide.
    """
    rows, width = scores.shape
    if not scores.is_cpu or count > min(MOST_PASSES, width) or scores.numel() < FEW_SCORES:
        return scores.topk(min(count, width))
    if count <= PASSES_OVER_ALL or width < 4 * count * BLOCK:
        return _take_maxima(scores, count)
    whole = width - width % BLOCK
    peaks = scores[:, :whole].unflatten(1, (-1, BLOCK)).amax(2)
    _, blocks = _take_maxima(peaks.nan_to_num_(), count)  # finite, so that no block is taken twice
    places = (blocks[..., None] * BLOCK + torch.arange(BLOCK)).flatten(1)
    places = torch.cat([places, torch.arange(whole, width).expand(rows, -1)], dim=1)
    values, best = _take_maxima(scores.gather(1, places), count)
    return values, places.gather(1, best)


def _take_maxima(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Where only -inf is left, a place may be given again."""
    remaining = scores.numpy()
    rows = np.arange(len(remaining))
    values = np.empty((len(rows), count), remaining.dtype)
    places = np.empty((len(rows), count), np.int64)
    for rank in range(count):
        best = remaining.argmax(1)
        places[:, rank] = best
        values[:, rank] = remaining[rows, best]
        remaining[rows, best] = -np.inf
    return torch.from_numpy(values), torch.from_numpy(places)
