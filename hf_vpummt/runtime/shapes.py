"""Keeping the shapes of products few.

A CPU's low-precision kernel is compiled for each shape. That takes longer than most of this model's products, and
half a megabyte, and only the latest thousand kernels are kept.
"""

import math

SIZES_PER_DOUBLING = 8


def bucket_size(count: int, least_step: int) -> int:
    """The nearest of a few sizes that has room for `count`.

    Args:
        count: Of rows or tokens.
        least_step: A power of two. Sizes are its multiples, or smaller powers of two.
    """
    next_power = 2 ** (count - 1).bit_length()
    step = max(min(least_step, next_power), next_power // (2 * SIZES_PER_DOUBLING))
    return step * math.ceil(count / step)
