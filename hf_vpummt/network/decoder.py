"""The decoder, which writes either language."""

from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import EncoderDecoderCache
from transformers.masking_utils import create_causal_mask
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as DecoderOutput
from transformers.utils.output_capturing import capture_outputs

from ..configuration_vpummt import VPUMMTConfig
from ..runtime.shapes import bucket_size
from .attention import (
    BY_DEVICE,
    CrossAttention,
    Layout,
    SelfAttention,
    additive_mask,
    attention_dtype,
    attention_function,
    padding_mask,
)
from .base import VPUMMTModule
from .cache import TableAttention, head_places, table_cache
from .dropout import LayerDraws
from .layers import DecoderLayer, in_compute_dtype
from .packing import TOKENS_STEP, Packing, can_read


class Decoding(Protocol):
    """A decoder's state during a search. `start_search` makes it."""

    def step(self, embedded: Tensor, rows: Tensor, parents: Tensor) -> Tensor:
        """The output for one more position, [beams, dim]. Beams that are not continued are forgotten.

        Args:
            embedded: [beams, dim]: each beam's last token.
            rows: [beams]: the row of the batch that each translates.
            parents: [beams]: the beam of the last step that each continues. At the first step, its row.
        """


class VPUMMTDecoder(VPUMMTModule):
    """Transformer layers.

    Args:
        config: The model's settings.
    """

    _can_record_outputs = {
        "hidden_states": DecoderLayer,
        "attentions": SelfAttention,
        "cross_attentions": CrossAttention,
    }

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.layers = nn.ModuleList(DecoderLayer(config, index) for index in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.d_model)

    @capture_outputs
    def forward(
        self,
        embedded: Tensor,
        attention_mask: Tensor | None,
        encoded: Any,
        cache: EncoderDecoderCache | None = None,
        wanted: Tensor | None = None,
        output_attentions: bool | None = False,
        output_hidden_states: bool | None = False,
    ) -> DecoderOutput:
        """The states from which the next tokens are predicted.

        Args:
            embedded: [batch, length, dim].
            attention_mask: [batch, cached + length], or a whole mask of four dimensions.
            encoded: The encoder's output.
            cache: Keys and values from earlier steps.
            wanted: [batch, length]. Other positions may be skipped, so no wanted one may depend on them.
            output_attentions: Return each layer's attention weights.
            output_hidden_states: Return each layer's states.
        """
        hidden = in_compute_dtype(embedded)
        attend = attention_function(self.config, output_attentions)
        mask = None
        sees_everything = (
            hidden.shape[1] == 1 and attention_mask is None and not getattr(cache, "is_compileable", False)
        )
        if not sees_everything:
            mask = create_causal_mask(self.config, hidden, attention_mask, cache, allow_is_causal_skip=False)
        layout = Layout(Packing(None if output_hidden_states else wanted), mask, attend)
        memory_packing = Packing(encoded.attention_mask if cache is None else None)
        memory_mask = padding_mask(self.config, encoded.last_hidden_state, encoded.attention_mask)
        memory = memory_packing.pack(encoded.last_hidden_state)
        memory_layout = Layout(memory_packing, memory_mask, attend)
        return DecoderOutput(self.run_layers(hidden, memory, layout, memory_layout, cache))

    def run_layers(
        self, hidden: Tensor, memory: Tensor, layout: Layout, memory_layout: Layout, cache: EncoderDecoderCache | None
    ) -> Tensor:
        """`forward` without its set-up, which takes as long as a small layer.

        Args:
            hidden: [batch, length, dim].
            memory: The encoder's packed output.
            layout: That of `hidden`.
            memory_layout: That of `memory`.
            cache: Keys and values from earlier steps.
        """
        hidden = layout.packing.pack(hidden)
        for layer in self.layers:
            hidden = layer(hidden, memory, layout, memory_layout, LayerDraws(), cache=cache)
        return layout.packing.unpack(self.norm(hidden))

    def start_search(self, encoded: Any, room: int) -> Decoding:
        """The state of a new search.

        Args:
            encoded: The encoder's output.
            room: How many entries of the cache the search is likely to need.
        """
        return _CachedDecoding(self, encoded, room)


class _CachedDecoding:
    """Beams share what they have in common, so that one which forks or ends moves no keys or values."""

    def __init__(self, decoder: VPUMMTDecoder, encoded: Any, room: int) -> None:
        config = decoder.config
        memory = encoded.last_hidden_state
        self.decoder = decoder
        self.heads = config.decoder_attention_heads
        self.cache = table_cache(len(decoder.layers), room)
        reads_in_place = memory.is_cpu and config._attn_implementation == BY_DEVICE
        self.attend = None if reads_in_place else attention_function(config)

        self.memory, entries, is_real = _as_entries(memory, encoded.attention_mask.bool())
        self.memory_mask = additive_mask(is_real[:, None, None], attention_dtype(memory))
        self.memory_places = head_places(entries.int(), self.heads)
        self.places = self.memory_places[:, :, :0]  # [beams, heads, positions]
        self.entries = 0

    def step(self, embedded: Tensor, rows: Tensor, parents: Tensor) -> Tensor:
        new = torch.arange(self.entries, self.entries + len(rows), dtype=torch.int32, device=rows.device)
        self.entries += len(rows)
        self.places = torch.cat([self.places.index_select(0, parents), head_places(new[:, None], self.heads)], dim=2)
        layout = Layout(Packing(), None, TableAttention(self.places, self.attend))
        attend_to_memory = TableAttention(self.memory_places.index_select(0, rows), self.attend)
        memory_layout = Layout(Packing(), self.memory_mask.index_select(0, rows), attend_to_memory)
        hidden = in_compute_dtype(embedded)[:, None]
        return self.decoder.run_layers(hidden, self.memory, layout, memory_layout, self.cache)[:, 0]


def _as_entries(memory: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The memory as [1, entries, dim], each row's entries in rising order, and which of those are real.

    Attention waits for the CPU's memory, so the padding of all rows is the same few entries.
    """
    if not can_read(is_real):
        entries = torch.arange(is_real.numel(), device=memory.device).view_as(is_real)
        return memory.flatten(0, 1)[None], entries, is_real
    real = memory[is_real]
    lengths = is_real.sum(1, keepdim=True)
    columns = torch.arange(max(1, int(lengths.max())))
    is_real = columns < lengths
    entries = columns + (lengths.cumsum(0) - lengths).where(is_real, len(real))
    spare = bucket_size(len(real) + len(columns), TOKENS_STEP) - len(real)
    return F.pad(real, (0, 0, 0, spare))[None], entries, is_real
