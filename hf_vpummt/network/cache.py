"""The keys and values of the fast searches."""

from typing import Any

import torch
from torch import Tensor
from transformers import Cache, EncoderDecoderCache
from transformers.cache_utils import DynamicLayer


class PreallocatedLayer(DynamicLayer):
    """A cache layer that writes in place, and doubles its room when full.

    Args:
        room: The number of entries to start with.
    """

    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room
        self.length = 0

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        """All keys and values so far.

        Args:
            keys: The new ones, [batch, heads, entries, head_dim].
            values: Like `keys`.
        """
        start = self.length
        batch, heads, added, head_dim = keys.shape
        self.length += added
        if not start:
            self.store = keys.new_empty(2, batch, heads, max(self.room, self.length), head_dim)
        elif self.length > self.store.shape[3]:
            self.store = torch.cat([self.store, torch.empty_like(self.store)], dim=3)
        self.keys, self.values = self.store.narrow(3, 0, self.length).unbind()
        self.keys.narrow(2, start, added).copy_(keys)
        self.values.narrow(2, start, added).copy_(values)
        return self.keys, self.values

    def shrink(self, size: int, moved: Tensor, places: Tensor) -> None:
        """Drop rows from the end.

        Args:
            size: The number of rows to keep.
            moved: Rows to copy first.
            places: Where to.
        """
        used = self.store.narrow(3, 0, self.length)
        used[:, places] = used[:, moved]
        self.store = self.store[:, :size]
        self.keys, self.values = used[:, :size].unbind()


def preallocated_cache(layers: int, room: int) -> EncoderDecoderCache:
    """An empty cache.

    Args:
        layers: The decoder's number of layers.
        room: The entries of self-attention to start with. Cross-attention is written only once.
    """
    own = Cache(layers=[PreallocatedLayer(room) for _ in range(layers)])
    cross = Cache(layers=[PreallocatedLayer(0) for _ in range(layers)])
    return EncoderDecoderCache(own, cross)
