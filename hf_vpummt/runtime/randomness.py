"""Random draws for training. Jobs that run side by side have a generator each, so that a seed repeats its run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)  # None is torch's own.


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Meanwhile, this thread draws from a generator of its own.

    Args:
        seed: The generator's.
    """
    token = generator.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        generator.reset(token)


def uniform(shape: Sequence[int]) -> Tensor:
    """Numbers from 0 to 1, on the CPU.

    Args:
        shape: The result's.
    """
    return torch.rand(shape, generator=generator.get())


def normal(shape: Sequence[int]) -> Tensor:
    """Standard normal numbers, on the CPU.

    Args:
        shape: The result's.
    """
    return torch.randn(shape, generator=generator.get())


def integers(end: int, shape: Sequence[int]) -> Tensor:
    """Whole numbers from 0, on the CPU.

    Args:
        end: One more than the highest.
        shape: The result's.
    """
    return torch.randint(end, shape, generator=generator.get())
