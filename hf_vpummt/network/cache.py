"""The keys and values of the fast searches."""

from typing import Any

from torch import Tensor
from transformers import Cache, EncoderDecoderCache
from transformers.cache_utils import DynamicLayer


class SearchLayer(DynamicLayer):
    """A cache layer that is written once, and from which finished rows can be dropped."""

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        """All keys and values so far.

        Args:
            keys: The new ones, [batch, heads, entries, head_dim].
            values: Like `keys`.
        """
        self.keys = keys.contiguous()
        self.values = values.contiguous()
        return self.keys, self.values

    def shrink(self, size: int, moved: Tensor, places: Tensor) -> None:
        """Drop rows from the end.

        Args:
            size: The number of rows to keep.
            moved: Rows to copy first.
            places: Where to.
        """
        for entries in self.keys, self.values:
            entries.index_copy_(0, places, entries.index_select(0, moved))
        self.keys = self.keys[:size]
        self.values = self.values[:size]


class PreallocatedLayer(SearchLayer):
    """A cache layer that grows in place, and doubles its room when full.

    The entries of one step lie together. With a row's together, and gaps after them, attention takes twice as long.

    Args:
        room: The number of entries to start with.
    """

    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room
        self.length = 0

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        """See `SearchLayer.update`."""
        start = self.length
        batch, heads, added, head_dim = keys.shape
        self.length += added
        if not start or self.length > self.room:
            self.room = max(self.room, 2 * start, self.length)
            self.store = keys.new_empty(2, self.room, batch, heads, head_dim).permute(0, 2, 3, 1, 4)
            if start:
                self.store[0, :, :, :start] = self.keys
                self.store[1, :, :, :start] = self.values
        self.keys, self.values = self.store[:, :batch, :, : self.length].unbind()
        self.keys.narrow(2, start, added).copy_(keys)
        self.values.narrow(2, start, added).copy_(values)
        return self.keys, self.values


def preallocated_cache(layers: int, room: int) -> EncoderDecoderCache:
    """An empty cache.

    Args:
        layers: The decoder's number of layers.
        room: The entries of self-attention to start with.
    """
    own = Cache(layers=[PreallocatedLayer(room) for _ in range(layers)])
    cross = Cache(layers=[SearchLayer() for _ in range(layers)])
    return EncoderDecoderCache(own, cross)
