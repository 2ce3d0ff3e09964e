"""Pre-norm Transformer layers that do no work on padding."""

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache
from transformers.activations import ACT2FN
from transformers.modeling_layers import GradientCheckpointingLayer

from ..configuration_vpummt import VPUMMTConfig
from .attention import CrossAttention, Layout, SelfAttention
from .dropout import LayerDraws, add_dropped


def in_compute_dtype(hidden: Tensor) -> Tensor:
    """Under autocast, keep the residual stream in low precision too: that spares a cast around every product.

    Args:
        hidden: The input of the first layer.
    """
    device = hidden.device.type
    return hidden.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else hidden


class FeedForward(nn.Module):
    """Two products, applied to each token.

    Args:
        width: Of the states.
        inner: The width between the products.
        activation: A name in the library's `ACT2FN`.
    """

    def __init__(self, width: int, inner: int, activation: str) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, inner, bias=False)
        self.activation = ACT2FN[activation]
        self.fc2 = nn.Linear(inner, width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        """The update of each token.

        Args:
            hidden: The packed states.
        """
        return self.fc2(self.activation(self.fc1(self.norm(hidden))))


class EncoderLayer(GradientCheckpointingLayer):
    """Self-attention, then a feed-forward block.

    Args:
        config: The model's settings.
        layer_idx: Its place, from 0.
    """

    def __init__(self, config: VPUMMTConfig, layer_idx: int) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.self_attn = SelfAttention(config.d_model, config.encoder_attention_heads, layer_idx)
        self.feed_forward = FeedForward(config.d_model, config.encoder_ffn_dim, config.activation_function)

    def forward(self, hidden: Tensor, layout: Layout, draws: LayerDraws) -> Tensor:
        """The next states.

        Args:
            hidden: The packed states.
            layout: Theirs.
            draws: New for each call.
        """
        rate = self.dropout if self.training else 0.0
        generator = draws.start() if rate else None
        update, _ = self.self_attn(hidden, layout)
        hidden = add_dropped(hidden, update, rate, generator)
        return add_dropped(hidden, self.feed_forward(hidden), rate, generator)


class DecoderLayer(GradientCheckpointingLayer):
    """Self-attention, attention to the encoder's output, then a feed-forward block.

    Args:
        config: The model's settings.
        layer_idx: Its place, from 0.
    """

    def __init__(self, config: VPUMMTConfig, layer_idx: int) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.self_attn = SelfAttention(config.d_model, config.decoder_attention_heads, layer_idx, is_causal=True)
        self.cross_attn = CrossAttention(config.d_model, config.decoder_attention_heads, layer_idx)
        self.feed_forward = FeedForward(config.d_model, config.decoder_ffn_dim, config.activation_function)

    def forward(
        self,
        hidden: Tensor,
        memory: Tensor,
        layout: Layout,
        memory_layout: Layout,
        draws: LayerDraws,
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        """The next states.

        Args:
            hidden: The packed states.
            memory: The encoder's packed output.
            layout: That of `hidden`.
            memory_layout: That of `memory`.
            draws: New for each call.
            cache: Keys and values from earlier steps.
        """
        rate = self.dropout if self.training else 0.0
        generator = draws.start() if rate else None
        update, _ = self.self_attn(hidden, layout, None if cache is None else cache.self_attention_cache)
        hidden = add_dropped(hidden, update, rate, generator)
        update, _ = self.cross_attn(hidden, layout.packing, memory, memory_layout, cache)
        hidden = add_dropped(hidden, update, rate, generator)
        return add_dropped(hidden, self.feed_forward(hidden), rate, generator)
