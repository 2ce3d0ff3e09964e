"""The decoder, which writes either language."""

from typing import Any, NamedTuple, Protocol

from torch import Tensor, nn
from transformers import EncoderDecoderCache
from transformers.masking_utils import create_causal_mask
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as DecoderOutput
from transformers.utils.output_capturing import capture_outputs

from ..configuration_vpummt import VPUMMTConfig
from .attention import (
    CrossAttention,
    Layout,
    SelfAttention,
    additive_mask,
    attention_dtype,
    attention_function,
    padding_mask,
)
from .base import VPUMMTModule
from .cache import preallocated_cache
from .dropout import LayerDraws
from .layers import DecoderLayer, in_compute_dtype
from .packing import Packing


class RowMoves(NamedTuple):
    """How a search drops finished rows: open rows from the end move into their places."""

    kept: Tensor  # the old index of each row that remains
    moved: Tensor
    places: Tensor


class Decoding(Protocol):
    """A decoder's state during a search. `start_search` makes it."""

    def step(self, embedded: Tensor, ancestors: Tensor | None, packing: Packing) -> Tensor:
        """The output for one more position, [rows, beams, dim].

        Args:
            embedded: [rows, beams, dim]: each beam's last token.
            ancestors: [rows, beams, entries]: which of all the entries so far, these included, are a beam's own.
                None with one beam.
            packing: The beams that are still alive. The others may be skipped.
        """

    def drop_rows(self, moves: RowMoves) -> None:
        """Forget finished rows.

        Args:
            moves: The rows that remain.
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
        memory, memory_layout = _as_memory(self.config, encoded, attend, pack=cache is None)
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
            room: How many entries of the cache a row is likely to need.
        """
        return _CachedDecoding(self, encoded, room)


class _CachedDecoding:
    """A sentence's beams enter as one short sequence, so they share its memory and never copy the cache."""

    def __init__(self, decoder: VPUMMTDecoder, encoded: Any, room: int) -> None:
        self.decoder = decoder
        self.attend = attention_function(decoder.config)
        self.memory, self.memory_layout = _as_memory(decoder.config, encoded, self.attend, pack=True)
        self.cache = preallocated_cache(len(decoder.layers), room)

    def step(self, embedded: Tensor, ancestors: Tensor | None, packing: Packing) -> Tensor:
        hidden = in_compute_dtype(embedded)
        mask = None if ancestors is None else additive_mask(ancestors[:, None], attention_dtype(hidden))
        layout = Layout(packing, mask, self.attend)
        return self.decoder.run_layers(hidden, self.memory, layout, self.memory_layout, self.cache)

    def drop_rows(self, moves: RowMoves) -> None:
        for layer in self.cache.self_attention_cache.layers + self.cache.cross_attention_cache.layers:
            layer.shrink(len(moves.kept), moves.moved, moves.places)
        if self.memory_layout.mask is not None:
            self.memory_layout = self.memory_layout._replace(mask=self.memory_layout.mask[moves.kept])


def _as_memory(config: VPUMMTConfig, encoded: Any, attend: Any, pack: bool) -> tuple[Tensor, Layout]:
    packing = Packing(encoded.attention_mask if pack else None)
    mask = padding_mask(config, encoded.last_hidden_state, encoded.attention_mask)
    return packing.pack(encoded.last_hidden_state), Layout(packing, mask, attend)
