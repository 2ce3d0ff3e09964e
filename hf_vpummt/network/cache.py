"""The keys and values of the fast searches. They are written once, and each beam holds the places of its own."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import Cache, EncoderDecoderCache
from transformers.cache_utils import DynamicLayer

from .attention import softmax
from .sparse import ChosenProducts


class TableLayer(DynamicLayer):
    """A cache layer whose entries belong to no row. It grows in place, and doubles its room when full.

    Args:
        room: The number of entries to start with.
    """

    keys: Tensor
    values: Tensor

    def __init__(self, room: int = 0) -> None:
        super().__init__()
        self.room = room
        self.length = 0

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        """All keys and values so far, both [entries, heads, head_dim].

        Args:
            keys: The new ones, [batch, heads, length, head_dim]. They are added row by row.
            values: Like `keys`.
        """
        start = self.length
        batch, heads, length, head_dim = keys.shape
        self.length += batch * length
        if not start or self.length > self.room:
            self.room = max(self.room, 2 * start, self.length)
            self.store = keys.new_empty(2, self.room, heads, head_dim)
            if start:
                self.store[0, :start] = self.keys
                self.store[1, :start] = self.values
        added = self.store[:, start : self.length].view(2, batch, length, heads, head_dim).transpose(2, 3)
        added[0] = keys
        added[1] = values
        self.keys, self.values = self.store[:, : self.length].unbind()
        return self.keys, self.values


def table_cache(layers: int, room: int) -> EncoderDecoderCache:
    """An empty cache.

    Args:
        layers: The decoder's number of layers.
        room: The entries of self-attention to start with.
    """
    own = Cache(layers=[TableLayer(room) for _ in range(layers)])
    cross = Cache(layers=[TableLayer() for _ in range(layers)])
    return EncoderDecoderCache(own, cross)


class TableAttention:
    """An attention function for one step, with one query a beam, over the keys and values of a `TableLayer`.

    Args:
        places: [beams, heads, entries], rising: each head's rows, in a table that has one for each entry and head.
        attend: The library's kind of function, which is given copies of the rows. With None, they are read in place.
    """

    def __init__(self, places: Tensor, attend: Callable[..., tuple[Tensor, Tensor | None]] | None) -> None:
        self.places = places
        self.attend = attend
        self.products: ChosenProducts | None = None  # Every layer has the same.

    def __call__(
        self, module: nn.Module, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scaling: float
    ) -> tuple[Tensor, Tensor | None]:
        keys = keys.flatten(0, 1)
        values = values.flatten(0, 1)
        if self.attend is not None:
            return self.attend(module, query, keys[self.places], values[self.places], mask, scaling=scaling)
        places = self.places.flatten(0, 1)
        if self.products is None:
            added = query.new_zeros(()) if mask is None else mask[:, 0]
            self.products = ChosenProducts(places, added.expand_as(self.places), len(keys))
        weights = softmax(self.products(query.reshape(len(places), -1), keys, scaling))
        mixed = F.embedding_bag(places, values, mode="sum", per_sample_weights=weights)
        return mixed.view(len(query), 1, *query.shape[1::2]), None


def head_places(entries: Tensor, heads: int) -> Tensor:
    """The `places` of `TableAttention`, [beams, heads, entries].

    Args:
        entries: [beams, entries]: their numbers in the table.
        heads: How many there are.
    """
    return heads * entries[:, None] + torch.arange(heads, dtype=entries.dtype, device=entries.device)[:, None]
