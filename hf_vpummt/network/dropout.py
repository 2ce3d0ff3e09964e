"""Dropout that draws from `runtime.randomness`, so that jobs which run side by side can be repeated."""

import math

import torch
from torch import Tensor, nn

from ..runtime.randomness import generator
from .packing import is_tracing


class LayerDraws:
    """The random draws of one call of a layer. Activation checkpointing restores only torch's own generators."""

    def __init__(self) -> None:
        self.generator = None if is_tracing() else generator.get()
        self.first_state: Tensor | None = None

    def start(self) -> torch.Generator | None:
        """The job's generator the first time. For a recomputation, a copy of it as it was then."""
        if self.generator is None:
            return None
        if self.first_state is None:
            self.first_state = self.generator.get_state()
            return self.generator
        return torch.Generator(self.generator.device).set_state(self.first_state)


class Dropout(nn.Dropout):
    """`nn.Dropout` with the job's generator."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * _kept(input, self.p, generator.get()) / (1 - self.p)


def add_dropped(residual: Tensor, update: Tensor, rate: float, source: torch.Generator | None = None) -> Tensor:
    """`residual + dropout(update)`.

    Args:
        residual: The states so far.
        update: What a sublayer adds to them.
        rate: The share to drop.
        source: The generator, or None for torch's own.
    """
    if not rate:
        return residual + update
    return torch.addcmul(residual, update, _kept(update, rate, source), value=1 / (1 - rate))


def _kept(values: Tensor, rate: float, source: torch.Generator | None) -> Tensor:
    """Dropout's zeros and ones. One draw decides four elements, as drawing is the slow part on a CPU."""
    if not values.is_cpu:  # Apple's GPUs cannot draw all 64 bits.
        return torch.empty_like(values).bernoulli_(1 - rate)
    draws = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64)
    draws = draws.random_(-(2**63), None, generator=source).view(torch.int16)
    highest_dropped = int(rate * 2**16) - 2**15
    draws.clamp_(highest_dropped, highest_dropped + 1).sub_(highest_dropped)  # A comparison's booleans cast slowly.
    return draws[: values.numel()].view_as(values).to(values.dtype)
