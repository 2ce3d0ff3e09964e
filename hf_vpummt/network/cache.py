"""The keys and values of the fast searches."""

from typing import Any

import torch
from torch import Tensor
from transformers import Cache, EncoderDecoderCache
from transformers.cache_utils import DynamicLayer


class PreallocatedLayer(DynamicLayer):
    """A cache layer that writes in place, and doubles its room when full."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self.room, self.length = room, 0

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start, self.length = self.length, self.length + keys.shape[2]
        if not start:
            self.store = keys.new_empty(2, *keys.shape[:2], max(self.room, self.length), keys.shape[3])
        elif self.length > self.store.shape[3]:
            self.store = torch.cat([self.store, torch.empty_like(self.store)], dim=3)
        self.keys, self.values = self.store.narrow(3, 0, self.length).unbind()
        self.keys.narrow(2, start, keys.shape[2]).copy_(keys)
        self.values.narrow(2, start, keys.shape[2]).copy_(values)
        return self.keys, self.values

    def shrink(self, size: int, moved: Tensor, places: Tensor) -> None:
        """Keep the first `size` rows, after copying the `moved` ones to their `places`."""
        used = self.store.narrow(3, 0, self.length)
        used[:, places] = used[:, moved]
        self.store = self.store[:, :size]
        self.keys, self.values = used[:, :size].unbind()


def preallocated_cache(layers: int, room: int) -> EncoderDecoderCache:
    return EncoderDecoderCache(*(Cache(layers=[PreallocatedLayer(size) for _ in range(layers)]) for size in (room, 0)))
