"""The decoder, which writes either language."""

from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers import EncoderDecoderCache

from ..configuration_vpummt import VPUMMTConfig
from .layers import DecoderLayer, Memory, Packing, additive_mask, in_compute_dtype


class Decoded(NamedTuple):
    """Not a `ModelOutput`, which takes as long to build as a small layer takes to run."""

    last_hidden_state: Tensor
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    cross_attentions: tuple[Tensor, ...] | None = None


class VPUMMTDecoder(nn.Module):
    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(config, index) for index in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.d_model)

    def forward(
        self,
        embedded: Tensor,
        mask: Tensor | None,
        memory: Memory,
        cache: EncoderDecoderCache | None = None,
        wanted: Tensor | None = None,
        output_attentions: bool | None = False,
        output_hidden_states: bool | None = False,
    ) -> Decoded:
        """`mask`, [batch, 1, length, cached + length], says who sees whom. Positions not `wanted` may be skipped."""
        packing = Packing(embedded.shape[0], embedded.shape[1], wanted)
        hidden = packing.pack(in_compute_dtype(embedded))
        mask = None if mask is None else additive_mask(mask, hidden.dtype)
        states = [hidden]
        attentions: Any = [] if output_attentions else None
        cross_attentions: Any = [] if output_attentions else None
        for layer in self.layers:
            hidden = layer(hidden, packing, mask, memory, cache, attentions, cross_attentions)
            states += [hidden] if output_hidden_states else []
        return Decoded(
            last_hidden_state=packing.unpack(self.norm(hidden)),
            hidden_states=tuple(map(packing.unpack, states)) if output_hidden_states else None,
            attentions=attentions and tuple(attentions),
            cross_attentions=cross_attentions and tuple(cross_attentions),
        )
