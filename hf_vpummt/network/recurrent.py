"""The recurrent baselines of Merritt et al. (2020), after Calixto et al. (2017): TEXT, IMG_D and DAD."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import EncoderDecoderCache

from ..configuration_vpummt import VPUMMTConfig
from ..vision.features import present_regions
from .decoder import Decoded
from .embeddings import VPUMMTEmbeddings, language_ids
from .encoder import VPUMMTEncoderOutput
from .fusion import PictureEmbedding
from .layers import Memory, additive_mask, kept


def _regions(config: VPUMMTConfig) -> int:
    return sum(spec.count for spec in config.feature_specs) if config.uses_pictures else 0


class Dropout(nn.Dropout):
    """Repeatable in jobs that run side by side."""

    def forward(self, input: Tensor) -> Tensor:
        return input * kept(input, self.p) / (1 - self.p) if self.training else input


class RecurrentEncoder(nn.Module):
    """A bidirectional GRU. The picture's regions follow the words in its output, for the decoder to read."""

    main_input_name = "input_ids"
    gate = None

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = VPUMMTEmbeddings(config)
        self.pictures = PictureEmbedding(config) if config.uses_pictures else None
        self.gru = nn.GRU(config.d_model, config.d_model // 2, batch_first=True, bidirectional=True)
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        pixel_features: Tensor | None = None,
        pixel_boxes: Tensor | None = None,
        pixel_mask: Tensor | None = None,
        src_lang_ids: Tensor | None = None,
        output_attentions: bool | None = False,
        output_hidden_states: bool | None = False,
        output_alignment_loss: bool = False,
        return_dict: bool = True,
    ) -> VPUMMTEncoderOutput:
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        embedded = self.dropout(self.embeddings(input_ids, language_ids(src_lang_ids, input_ids, default=0)))
        packed = pack_padded_sequence(embedded, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        words = pad_packed_sequence(self.gru(packed)[0], batch_first=True, total_length=mask.shape[1])[0]
        regions = words.new_zeros(len(words), _regions(self.config), words.shape[2])
        present = present_regions(regions)
        if self.pictures is not None and pixel_features is not None:
            regions = self.pictures(pixel_features, pixel_boxes).to(words.dtype)
            present = present_regions(pixel_features) if pixel_mask is None else pixel_mask.bool()
        states = torch.cat([words, regions * present[..., None]], dim=1)
        return VPUMMTEncoderOutput(self.dropout(states), torch.cat([mask, present], dim=1))


class AdditiveAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.score = nn.Linear(width, width), nn.Linear(width, width), nn.Linear(width, 1)

    def forward(self, state: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        scores = self.score((self.query(state)[:, None] + keys).tanh())[..., 0]
        return ((scores + additive_mask(mask, scores.dtype)).softmax(-1)[:, None] @ values)[:, 0]


class RecurrentDecoder(nn.Module):
    """A conditional GRU. IMG_D starts it from the picture; DAD attends to the regions too, through a gate."""

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        width, self.regions = config.d_model, _regions(config)
        is_doubly_attentive = self.regions > 0 and config.baseline == "dad"
        self.start = nn.Linear(width, width)
        self.picture_start = nn.Linear(width, width, bias=False) if self.regions and not is_doubly_attentive else None
        self.proposal = nn.GRUCell(width, width)
        self.word_attention = AdditiveAttention(width)
        self.region_attention = AdditiveAttention(width) if is_doubly_attentive else None
        self.region_gate = nn.Linear(width, 1) if is_doubly_attentive else None
        self.update = nn.GRUCell((1 + is_doubly_attentive) * width, width)
        self.output = nn.Linear((3 + is_doubly_attentive) * width, width)
        self.dropout = Dropout(config.dropout)

    def forward(
        self, embedded: Tensor, mask: Any, memory: Memory, cache: EncoderDecoderCache | None = None, **unused: Any
    ) -> Decoded:
        cut = [memory.states.shape[1] - self.regions]
        (words, regions), (word_mask, region_mask) = (x.tensor_split(cut, 1) for x in (memory.states, memory.present))
        if cache is not None and cache.get_seq_length():
            state = cache.self_attention_cache.layers[0].keys[:, 0, -1]
        else:
            state = self.start(_mean(words, word_mask))
            state = (state + self.picture_start(_mean(regions, region_mask)) if self.picture_start else state).tanh()
        word_keys = self.word_attention.key(words)
        region_keys = self.region_attention.key(regions) if self.region_attention else None
        steps = []
        for word in self.dropout(embedded).unbind(1):
            proposal = self.proposal(word, state)
            contexts = [self.word_attention(proposal, word_keys, words, word_mask)]
            if self.region_attention and self.region_gate:
                seen = self.region_attention(proposal, region_keys, regions, region_mask)
                contexts.append(self.region_gate(state).sigmoid() * seen)
            state = self.update(torch.cat(contexts, dim=1), proposal)
            steps.append(torch.cat([state, word, *contexts], dim=1))
            if cache is not None:  # Stored as keys, so that beam search reorders them.
                cache.self_attention_cache.update(state[:, None, None], state[:, None, None], 0)
        return Decoded(self.dropout(self.output(torch.stack(steps, 1)).tanh()))


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
