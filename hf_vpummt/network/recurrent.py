"""The recurrent baselines of Merritt et al. (2020), after Calixto et al. (2017): TEXT, IMG_D and DAD."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import EncoderDecoderCache

from ..configuration_vpummt import VPUMMTConfig
from .attention import additive_mask
from .base import VPUMMTModule
from .decoder import DecoderOutput, Decoding
from .dropout import Dropout
from .encoder import Encoder, Regions


class RecurrentEncoder(Encoder):
    """A bidirectional GRU. The picture's regions follow the words in its output, for the decoder to read.

    Args:
        config: The model's settings.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.gate = None
        self.gru = nn.GRU(config.d_model, config.d_model // 2, batch_first=True, bidirectional=True)
        self.dropout = Dropout(config.dropout)

    def _encode(self, hidden: Tensor, mask: Tensor, regions: Regions | None, **wanted: Any) -> dict[str, Tensor]:
        mask, order = mask.sort(dim=1, descending=True, stable=True)  # A GRU needs its padding on the right.
        hidden = self.dropout(hidden.take_along_dim(order[..., None], dim=1))
        packed = pack_padded_sequence(hidden, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        words, _ = pad_packed_sequence(self.gru(packed)[0], batch_first=True, total_length=mask.shape[1])
        if regions is None:
            region_mask = mask.new_zeros(len(mask), _count_regions(self.config))
            pictures = words.new_zeros(*region_mask.shape, words.shape[2])
        else:
            region_mask = regions.mask
            pictures = regions.rows.put(regions.states.to(words.dtype)) * region_mask[..., None]
        return {
            "last_hidden_state": self.dropout(torch.cat([words, pictures], dim=1)),
            "attention_mask": torch.cat([mask, region_mask], dim=1),
        }


class Attendable(NamedTuple):
    """Words or regions, ready for `AdditiveAttention`."""

    keys: Tensor  # [rows, length, dim]
    values: Tensor  # [rows, length, dim]
    mask: Tensor  # [rows, length]


class AdditiveAttention(nn.Module):
    """Bahdanau's attention.

    Args:
        width: Of the states.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.score = nn.Linear(width, 1)

    def forward(self, state: Tensor, source: Attendable) -> Tensor:
        """The context of each state.

        Args:
            state: [rows, dim].
            source: What each row attends to.
        """
        scores = self.score((self.query(state)[:, None] + source.keys).tanh())[..., 0]
        weights = (scores + additive_mask(source.mask, scores.dtype)).softmax(-1)
        return (weights[:, None] @ source.values)[:, 0]


class RecurrentDecoder(VPUMMTModule):
    """A conditional GRU. IMG_D starts it from the picture; DAD attends to the regions too, through a gate.

    Args:
        config: The model's settings.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        width = config.d_model
        self.regions = _count_regions(config)
        is_doubly_attentive = self.regions > 0 and config.baseline == "dad"
        contexts = 2 if is_doubly_attentive else 1
        self.start = nn.Linear(width, width)
        self.picture_start = nn.Linear(width, width, bias=False) if self.regions and not is_doubly_attentive else None
        self.proposal = nn.GRUCell(width, width)
        self.word_attention = AdditiveAttention(width)
        self.region_attention = AdditiveAttention(width) if is_doubly_attentive else None
        self.region_gate = nn.Linear(width, 1) if is_doubly_attentive else None
        self.update = nn.GRUCell(contexts * width, width)
        self.output = nn.Linear((2 + contexts) * width, width)
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        embedded: Tensor,
        attention_mask: Tensor | None,
        encoded: Any,
        cache: EncoderDecoderCache | None = None,
        **unused: Any,
    ) -> DecoderOutput:
        """The states from which the next tokens are predicted.

        Args:
            embedded: [batch, length, dim].
            attention_mask: [batch, cached + length]. The state passes over masked positions.
            encoded: The encoder's output.
            cache: Holds the states of earlier steps.
            unused: The Transformer decoder's other options.
        """
        state, sources = self._read(encoded)
        past = 0 if cache is None else int(cache.get_seq_length())
        if cache is not None and past:
            state = cache.self_attention_cache.layers[0].keys[:, 0, past - 1]
        steps = []
        for position, word in enumerate(self.dropout(embedded).unbind(1), past):
            new_state, readout = self._advance(word, state, sources)
            if attention_mask is not None and attention_mask.ndim == 2:
                new_state = new_state.where(attention_mask[:, position, None].bool(), state)
            state = new_state
            steps.append(readout)
            if cache is not None:  # Stored as keys, so that beam search reorders them.
                cache.self_attention_cache.update(state[:, None, None], state[:, None, None], 0)
        return DecoderOutput(self.dropout(self.output(torch.stack(steps, 1)).tanh()))

    def start_search(self, encoded: Any, room: int) -> Decoding:
        """The state of a new search.

        Args:
            encoded: The encoder's output.
            room: Unused, as only the last states are kept.
        """
        return _RecurrentDecoding(self, encoded)

    def _read(self, encoded: Any) -> tuple[Tensor, list[Attendable]]:
        """The first state, and what each attention reads."""
        cut = [encoded.last_hidden_state.shape[1] - self.regions]
        words, regions = encoded.last_hidden_state.tensor_split(cut, dim=1)
        word_mask, region_mask = encoded.attention_mask.tensor_split(cut, dim=1)
        state = self.start(_mean(words, word_mask))
        if self.picture_start:
            state = state + self.picture_start(_mean(regions, region_mask))
        sources = [Attendable(self.word_attention.key(words), words, word_mask)]
        if self.region_attention:
            sources.append(Attendable(self.region_attention.key(regions), regions, region_mask))
        return state.tanh(), sources

    def _advance(self, word: Tensor, state: Tensor, sources: list[Attendable]) -> tuple[Tensor, Tensor]:
        """The next state, and the input of `output`."""
        proposal = self.proposal(word, state)
        contexts = [self.word_attention(proposal, sources[0])]
        if self.region_attention and self.region_gate:
            contexts.append(self.region_gate(state).sigmoid() * self.region_attention(proposal, sources[1]))
        state = self.update(torch.cat(contexts, dim=1), proposal)
        return state, torch.cat([state, word, *contexts], dim=1)


class _RecurrentDecoding:
    def __init__(self, decoder: RecurrentDecoder, encoded: Any) -> None:
        self.decoder = decoder
        self.states, self.sources = decoder._read(encoded)

    def step(self, embedded: Tensor, rows: Tensor, parents: Tensor) -> Tensor:
        sources = [Attendable(*(part[rows] for part in source)) for source in self.sources]
        self.states, readout = self.decoder._advance(embedded, self.states[parents], sources)
        return self.decoder.output(readout).tanh()


def _count_regions(config: VPUMMTConfig) -> int:
    return sum(spec.count for spec in config.feature_specs) if config.embeds_pictures else 0


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
