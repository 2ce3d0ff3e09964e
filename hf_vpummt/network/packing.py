"""Leaving padding, and rows without a picture, out of the work."""

import torch
from torch import Tensor

from ..runtime.shapes import bucket_size

TOKENS_STEP = 32
ROWS_STEP = 4
WORTH_PACKING = 0.9  # the largest share of real tokens at which it pays


def is_tracing() -> bool:
    """Whether a graph is being compiled or exported. No shape or branch may then depend on a tensor's values."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def can_read(values: Tensor) -> bool:
    """Whether a shape or a branch may depend on a tensor. An accelerator would stall until it had computed it.

    Args:
        values: The tensor.
    """
    return values.is_cpu and not is_tracing()


class Packing:
    """Converts between padded states, [batch, length, dim], and their real tokens, [tokens, dim].

    Args:
        mask: [batch, length]: the real tokens. With None, with little padding, or off the CPU, states keep their shape.
    """

    def __init__(self, mask: Tensor | None = None) -> None:
        self.index: Tensor | None = None
        if mask is None or not can_read(mask):
            return
        self.shape = mask.shape
        size = bucket_size(int(mask.sum()), TOKENS_STEP)
        if 0 < size < WORTH_PACKING * mask.numel():
            self.index = mask.flatten().argsort(descending=True, stable=True)[:size]

    def pack(self, padded: Tensor) -> Tensor:
        """The real tokens, and a few more.

        Args:
            padded: [batch, length, ...].
        """
        return padded if self.index is None else padded.flatten(0, 1).index_select(0, self.index)

    def unpack(self, tokens: Tensor) -> Tensor:
        """The padded states, with zeros for what was left out.

        Args:
            tokens: In the order that `pack` gave them.
        """
        if self.index is None:
            return tokens
        padded = tokens.new_zeros(self.shape.numel(), *tokens.shape[1:])
        return padded.index_add_(0, self.index, tokens).unflatten(0, self.shape)


class ChosenRows:
    """Some rows of a batch. An accelerator or a traced graph works on all rows, and discards the others' results.

    Args:
        is_chosen: [batch].
    """

    def __init__(self, is_chosen: Tensor) -> None:
        self.is_chosen = is_chosen
        self.index = is_chosen.nonzero()[:, 0] if can_read(is_chosen) else None
        self.are_none = self.index is not None and len(self.index) == 0
        self.are_all = self.index is not None and len(self.index) == len(is_chosen)

    def take(self, values: Tensor) -> Tensor:
        """The chosen rows, and then the first of them a few more times.

        Args:
            values: [batch, ...].
        """
        if self.index is None or self.are_all:
            return values
        extra = min(bucket_size(len(self.index), ROWS_STEP), len(values)) - len(self.index)
        return values.index_select(0, torch.cat([self.index, self.index[:1].repeat(extra)]))

    def put(self, values: Tensor, others: Tensor | None = None) -> Tensor:
        """A whole batch again.

        Args:
            values: For the rows that `take` gave.
            others: [batch, ...], for the other rows. By default zeros.
        """
        if self.are_all:
            return values
        if others is None:
            others = values.new_zeros(self.is_chosen.shape[0], *values.shape[1:])
        if self.index is None:
            return values.where(self.is_chosen.view(-1, *[1] * (values.ndim - 1)), others)
        return others.index_copy(0, self.index, values[: len(self.index)])
