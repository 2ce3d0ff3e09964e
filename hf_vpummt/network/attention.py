"""Attention between packed tokens, through the library's attention interface."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AttentionInterface, AttentionMaskInterface, Cache, EncoderDecoderCache
from transformers.masking_utils import create_bidirectional_mask, eager_mask
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from ..configuration_vpummt import VPUMMTConfig
from .packing import Packing, can_read

BY_DEVICE = "by_device"  # the default `attn_implementation`
SOFTMAX_LANES = 16  # On a CPU, the softmax of a shorter row is five times slower.


class Layout(NamedTuple):
    """Where the tokens of a batch stand, and how they are attended to."""

    packing: Packing
    mask: Tensor | None  # [batch, 1, queries or 1, keys], in the form that `attend` takes
    attend: Callable[..., tuple[Tensor, Tensor | None]]


def attention_function(config: VPUMMTConfig, output_attentions: bool | None = False) -> Callable:
    """The function that `attn_implementation` names.

    Args:
        config: The model's settings.
        output_attentions: Whether its weights are wanted.
    """
    function = ALL_ATTENTION_FUNCTIONS.get_interface(config._attn_implementation, _eager_attention)
    return partial(function, output_attentions=True) if output_attentions else function


def padding_mask(config: VPUMMTConfig, states: Tensor, present: Tensor) -> Tensor | None:
    """The mask that hides padding from every query, [batch, 1, 1, length].

    Args:
        config: The model's settings.
        states: [batch, length, dim]: what is attended to.
        present: [batch, length].
    """
    return create_bidirectional_mask(config, states[:, :1], present, states, allow_is_bidirectional_skip=False)


def additive_mask(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """A mask to add to scores, for patterns that are neither causal nor padding. Two of them add up finitely.

    Args:
        allowed: Booleans.
        dtype: That of the scores.
    """
    return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, -1e4 if dtype == torch.half else -1e9)


def attention_dtype(hidden: Tensor) -> torch.dtype:
    """The precision of attention's own products.

    On a CPU, low precision pays only in training: a search has too few queries, and too many shapes.

    Args:
        hidden: The states that attend.
    """
    if hidden.is_cpu and not hidden.requires_grad:
        return torch.promote_types(hidden.dtype, torch.float)
    return hidden.dtype


class Attention(nn.Module):
    """What self-attention and cross-attention share.

    Args:
        width: Of the states.
        heads: How many there are.
        layer_idx: The layer's place in the cache.
    """

    is_causal = False

    def __init__(self, width: int, heads: int, layer_idx: int) -> None:
        super().__init__()
        self.heads = heads
        self.head_dim = width // heads
        self.layer_idx = layer_idx
        self.norm = nn.LayerNorm(width)
        self.out_proj = nn.Linear(width, width, bias=False)

    def _split_heads(self, projected: Tensor, packing: Packing) -> tuple[Tensor, ...]:
        """[tokens, parts * dim] to parts of [batch, heads, length, head_dim]."""
        padded = packing.unpack(projected.to(attention_dtype(projected)))
        parts = padded.view(*padded.shape[:2], -1, self.heads, self.head_dim).permute(2, 0, 3, 1, 4)
        return parts.unbind()

    def _attend(
        self, query: Tensor, key: Tensor, value: Tensor, packing: Packing, keys: Layout, dtype: torch.dtype
    ) -> tuple[Tensor, Tensor | None]:
        key, value = key.to(query.dtype), value.to(query.dtype)  # Of queries and keys, only one may be trained.
        with torch.autocast("cpu", enabled=False) if torch.is_autocast_enabled("cpu") else nullcontext():
            mixed, weights = keys.attend(self, query, key, value, keys.mask, scaling=self.head_dim**-0.5)
        return self.out_proj(packing.pack(mixed.to(dtype).flatten(2))), weights


class SelfAttention(Attention):
    """Attention among the tokens of one sequence.

    Args:
        width: Of the states.
        heads: How many there are.
        layer_idx: The layer's place in the cache.
        is_causal: For implementations that take no mask.
    """

    def __init__(self, width: int, heads: int, layer_idx: int, is_causal: bool = False) -> None:
        super().__init__(width, heads, layer_idx)
        self.is_causal = is_causal
        self.qkv_proj = nn.Linear(width, 3 * width, bias=False)

    def forward(self, hidden: Tensor, layout: Layout, cache: Cache | None = None) -> tuple[Tensor, Tensor | None]:
        """The update of each token, and the weights if the implementation gives them.

        Args:
            hidden: The packed states.
            layout: Theirs.
            cache: The keys and values of earlier positions.
        """
        query, key, value = self._split_heads(self.qkv_proj(self.norm(hidden)), layout.packing)
        if cache is not None:
            key, value = cache.update(key, value, self.layer_idx)
        return self._attend(query, key, value, layout.packing, layout, hidden.dtype)


class CrossAttention(Attention):
    """The decoder's attention to the encoder's output.

    Args:
        width: Of the states.
        heads: How many there are.
        layer_idx: The layer's place in the cache.
    """

    def __init__(self, width: int, heads: int, layer_idx: int) -> None:
        super().__init__(width, heads, layer_idx)
        self.q_proj = nn.Linear(width, width, bias=False)
        self.kv_proj = nn.Linear(width, 2 * width, bias=False)

    def forward(
        self, hidden: Tensor, packing: Packing, memory: Tensor, memory_layout: Layout, cache: EncoderDecoderCache | None
    ) -> tuple[Tensor, Tensor | None]:
        """The update of each token, and the weights if the implementation gives them.

        Args:
            hidden: The decoder's packed states.
            packing: Theirs.
            memory: The encoder's packed output.
            memory_layout: Its layout.
            cache: Keeps the memory's keys and values after the first step.
        """
        (query,) = self._split_heads(self.q_proj(self.norm(hidden)), packing)
        if cache is not None and cache.is_updated.get(self.layer_idx):
            stored = cache.cross_attention_cache.layers[self.layer_idx]
            key, value = stored.keys, stored.values
        else:
            key, value = self._split_heads(self.kv_proj(memory), memory_layout.packing)
            if cache is not None:
                key, value = cache.cross_attention_cache.update(key, value, self.layer_idx)
                cache.is_updated[self.layer_idx] = True
        return self._attend(query, key, value, packing, memory_layout, hidden.dtype)


def _eager_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **kwargs: Any
) -> tuple[Tensor, Tensor]:
    scores = query @ key.mT
    scores = scores.to(torch.promote_types(scores.dtype, torch.float))
    scores = scores * scaling if mask is None else torch.add(mask.to(scores.dtype), scores, alpha=scaling)
    weights = softmax(scores)
    return (weights.to(value.dtype) @ value).transpose(1, 2), weights


def softmax(scores: Tensor) -> Tensor:
    """Over the last dimension.

    Args:
        scores: [..., keys].
    """
    keys = scores.shape[-1]
    if not can_read(scores) or keys >= SOFTMAX_LANES:
        return scores.softmax(-1)
    return F.pad(scores, (0, SOFTMAX_LANES - keys), value=-torch.inf).softmax(-1)[..., :keys]


def _attention_by_device(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **kwargs: Any
) -> tuple[Tensor, Tensor | None]:
    """On batches of sentences, the CPU's fused attention is far slower than plain products."""
    if query.is_cpu or kwargs.get("output_attentions"):
        return _eager_attention(module, query, key, value, mask, scaling)
    return F.scaled_dot_product_attention(query, key, value, mask, scale=scaling).transpose(1, 2), None


AttentionInterface.register(BY_DEVICE, _attention_by_device)
AttentionMaskInterface.register(BY_DEVICE, eager_mask)
