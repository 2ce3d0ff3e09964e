"""Random draws for training. Jobs that run side by side have a generator each, so that a seed repeats its run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)  # None is torch's own.


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    token = generator.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        generator.reset(token)


def uniform(shape: Sequence[int]) -> Tensor:
    return torch.rand(shape, generator=generator.get())


def normal(shape: Sequence[int]) -> Tensor:
    return torch.randn(shape, generator=generator.get())


def integers(end: int, shape: Sequence[int]) -> Tensor:
    return torch.randint(end, shape, generator=generator.get())
