"""Pre-norm Transformer layers that do no work on padding."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import Cache, EncoderDecoderCache
from transformers.activations import ACT2FN

from ..configuration_vpummt import VPUMMTConfig
from ..runtime.randomness import generator

PACKING_MULTIPLE = 32  # CPU kernels are compiled for each shape, so keep the shapes few.


class Packing:
    """Converts between padded states, [batch, length, dim], and their real tokens, [tokens, dim]."""

    def __init__(self, batch: int, length: int, mask: Tensor | None = None) -> None:
        self.batch, self.length, self.index = batch, length, None
        if mask is not None:
            size = -(-int(mask.sum()) // PACKING_MULTIPLE) * PACKING_MULTIPLE
            if size < 0.9 * batch * length:
                self.index = mask.flatten().argsort(descending=True, stable=True)[:size]

    def pack(self, padded: Tensor) -> Tensor:
        flat = padded.reshape(self.batch * self.length, -1)
        return flat if self.index is None else flat.index_select(0, self.index)

    def unpack(self, tokens: Tensor) -> Tensor:
        if self.index is not None:
            tokens = tokens.new_zeros(self.batch * self.length, tokens.shape[1]).index_copy_(0, self.index, tokens)
        return tokens.view(self.batch, self.length, -1)


def additive_mask(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, -1e4 if dtype == torch.half else -1e9)


def in_compute_dtype(hidden: Tensor) -> Tensor:
    """Under autocast, keep the residual stream in low precision too: that spares a cast around every product."""
    device = hidden.device.type
    return hidden.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else hidden


def add_dropped(residual: Tensor, update: Tensor, rate: float) -> Tensor:
    """`residual + dropout(update)`."""
    return torch.addcmul(residual, update, kept(update, rate), value=1 / (1 - rate)) if rate else residual + update


def kept(values: Tensor, rate: float) -> Tensor:
    """Dropout's zeros and ones. One draw decides four elements, as drawing is the slow part on a CPU."""
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64, device=values.device)
    draws = draws.random_(-(2**63), None, generator=generator.get()).view(torch.int16)
    highest_dropped = int(rate * 2**16) - 2**15
    draws.clamp_(highest_dropped, highest_dropped + 1).sub_(highest_dropped)  # A comparison's booleans cast slowly.
    return draws[: values.numel()].view_as(values).to(values.dtype)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_dim = heads, width // heads
        self.norm = nn.LayerNorm(width)
        self.out_proj = nn.Linear(width, width, bias=False)

    def split_heads(self, projected: Tensor, packing: Packing) -> tuple[Tensor, ...]:
        """[tokens, parts * dim] to parts of [batch, heads, length, head_dim]."""
        parts = packing.unpack(projected).view(packing.batch, packing.length, -1, self.heads, self.head_dim)
        parts = parts.permute(2, 0, 3, 1, 4)
        if parts.is_cpu:  # where products this small are slow in low precision
            dtype = torch.promote_types(parts.dtype, torch.float)
            parts = parts.to(dtype, copy=True, memory_format=torch.contiguous_format)
        return parts.unbind()

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, packing: Packing, record: list | None
    ) -> Tensor:
        if query.is_cpu or record is not None:  # On batches of sentences, the CPU's fused attention is far slower.
            with torch.autocast("cpu", enabled=False) if torch.is_autocast_enabled("cpu") else nullcontext():
                scores, scale = query @ key.mT, self.head_dim**-0.5
                weights = (scores * scale if mask is None else torch.add(mask, scores, alpha=scale)).softmax(-1)
                mixed = (weights @ value).to(self.norm.weight.dtype)
            if record is not None:
                record.append(weights)
        else:
            mixed = F.scaled_dot_product_attention(query, key, value, mask)
        return self.out_proj(packing.pack(mixed.transpose(1, 2)))


class SelfAttention(Attention):
    def __init__(self, width: int, heads: int, layer_idx: int) -> None:
        super().__init__(width, heads)
        self.layer_idx = layer_idx
        self.qkv_proj = nn.Linear(width, 3 * width, bias=False)

    def forward(
        self, hidden: Tensor, packing: Packing, mask: Tensor | None, cache: Cache | None, record: list | None
    ) -> Tensor:
        query, key, value = self.split_heads(self.qkv_proj(self.norm(hidden)), packing)
        if cache is not None:
            key, value = cache.update(key, value, self.layer_idx)
        return self.attend(query, key, value, mask, packing, record)


class Memory:
    """The encoder's output as the decoder reads it."""

    def __init__(self, states: Tensor, mask: Tensor) -> None:
        self.states, self.present = states, mask
        self.packing = Packing(len(mask), mask.shape[1], mask)
        self.tokens = self.packing.pack(states)
        self.mask = additive_mask(mask[:, None, None, :], states.dtype)


class CrossAttention(Attention):
    def __init__(self, width: int, heads: int, layer_idx: int) -> None:
        super().__init__(width, heads)
        self.layer_idx = layer_idx
        self.q_proj = nn.Linear(width, width, bias=False)
        self.kv_proj = nn.Linear(width, 2 * width, bias=False)

    def forward(
        self, hidden: Tensor, packing: Packing, memory: Memory, cache: EncoderDecoderCache | None, record: list | None
    ) -> Tensor:
        (query,) = self.split_heads(self.q_proj(self.norm(hidden)), packing)
        if cache is not None and cache.is_updated.get(self.layer_idx):
            stored = cache.cross_attention_cache.layers[self.layer_idx]
            key, value = stored.keys, stored.values
        else:
            key, value = self.split_heads(self.kv_proj(memory.tokens), memory.packing)
            if cache is not None:
                key, value = cache.cross_attention_cache.update(key, value, self.layer_idx)
                cache.is_updated[self.layer_idx] = True
        return self.attend(query, key, value, memory.mask, packing, record)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int, activation: str) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, inner, bias=False)
        self.activation = ACT2FN[activation]
        self.fc2 = nn.Linear(inner, width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.fc2(self.activation(self.fc1(self.norm(hidden))))


class EncoderLayer(nn.Module):
    def __init__(self, config: VPUMMTConfig, layer_idx: int) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.self_attn = SelfAttention(config.d_model, config.encoder_attention_heads, layer_idx)
        self.feed_forward = FeedForward(config.d_model, config.encoder_ffn_dim, config.activation_function)

    def forward(self, hidden: Tensor, packing: Packing, mask: Tensor, attentions: list | None) -> Tensor:
        rate = self.dropout * self.training
        hidden = add_dropped(hidden, self.self_attn(hidden, packing, mask, None, attentions), rate)
        return add_dropped(hidden, self.feed_forward(hidden), rate)


class DecoderLayer(nn.Module):
    def __init__(self, config: VPUMMTConfig, layer_idx: int) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.self_attn = SelfAttention(config.d_model, config.decoder_attention_heads, layer_idx)
        self.cross_attn = CrossAttention(config.d_model, config.decoder_attention_heads, layer_idx)
        self.feed_forward = FeedForward(config.d_model, config.decoder_ffn_dim, config.activation_function)

    def forward(
        self,
        hidden: Tensor,
        packing: Packing,
        mask: Tensor | None,
        memory: Memory,
        cache: EncoderDecoderCache | None,
        attentions: list | None,
        cross_attentions: list | None,
    ) -> Tensor:
        rate = self.dropout * self.training
        own_cache = None if cache is None else cache.self_attention_cache
        hidden = add_dropped(hidden, self.self_attn(hidden, packing, mask, own_cache, attentions), rate)
        hidden = add_dropped(hidden, self.cross_attn(hidden, packing, memory, cache, cross_attentions), rate)
        return add_dropped(hidden, self.feed_forward(hidden), rate)
