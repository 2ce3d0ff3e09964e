"""The encoder, which reads a sentence in either language and its picture."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..vision.features import present_regions
from .embeddings import VPUMMTEmbeddings, language_ids
from .fusion import Gate, PictureEmbedding, alignment_loss, attend_to_picture
from .layers import EncoderLayer, Packing, additive_mask, in_compute_dtype


@dataclass
class VPUMMTEncoderOutput(ModelOutput):
    """Positions are the words and then, under Eq 1, the regions. The last three are zero where there is no picture."""

    last_hidden_state: Tensor | None = None  # [batch, positions, dim]
    attention_mask: Tensor | None = None  # [batch, positions]
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    gate: Tensor | None = None  # [batch, positions], the mean over channels
    picture_attention: Tensor | None = None  # [batch, positions, regions]
    alignment_loss: Tensor | None = None  # [batch]


class VPUMMTEncoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = VPUMMTEmbeddings(config)
        self.pictures = PictureEmbedding(config) if config.uses_pictures else None
        self.layers = nn.ModuleList(EncoderLayer(config, index) for index in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.d_model)
        self.gate = Gate(config.d_model) if config.uses_pictures and config.use_gate else None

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
        hidden = self.embeddings(input_ids, language_ids(src_lang_ids, input_ids, default=0))
        regions = None
        if self.pictures is not None and pixel_features is not None:
            self.pictures.split_kinds(pixel_features)
            if len(pixel_features) != len(input_ids):
                raise InputError(f"There are {len(input_ids)} sentences but {len(pixel_features)} pictures.")
            pixel_mask = present_regions(pixel_features) if pixel_mask is None else pixel_mask.bool()
            rows = pixel_mask.any(1).nonzero()[:, 0]  # Only these rows pay for a picture.
            if len(rows):
                regions = self.pictures(pixel_features[rows], None if pixel_boxes is None else pixel_boxes[rows])
                if self.config.use_concatenation:  # Eq 1
                    marked = regions + self.embeddings.languages.weight[-1] * self.embeddings.scale
                    hidden = torch.cat([hidden, _in_rows(marked.to(hidden.dtype), rows, len(hidden))], dim=1)
                    mask = torch.cat([mask, pixel_mask], dim=1)

        packing = Packing(len(mask), mask.shape[1], mask)
        hidden = packing.pack(in_compute_dtype(hidden))
        key_mask = additive_mask(mask[:, None, None, :], hidden.dtype)
        states = [hidden]
        attentions: list[Tensor] | None = [] if output_attentions else None
        for layer in self.layers:
            hidden = layer(hidden, packing, key_mask, attentions)
            states += [hidden] if output_hidden_states else []
        output = VPUMMTEncoderOutput(
            last_hidden_state=packing.unpack(self.norm(hidden)),
            attention_mask=mask,
            hidden_states=tuple(map(packing.unpack, states)) if output_hidden_states else None,
            attentions=tuple(attentions) if attentions else None,
        )
        if regions is not None and pixel_mask is not None:
            self._fuse(output, regions, pixel_mask[rows], rows, output_alignment_loss and self.config.use_alignment)
        return output

    def _fuse(self, output: Any, regions: Tensor, region_mask: Tensor, rows: Tensor, align: bool) -> None:
        batch, encoded = len(output.last_hidden_state), output.last_hidden_state[rows]
        attended, weights = attend_to_picture(encoded, regions, region_mask)
        if align:
            settings = self.config.alignment_temperature, self.config.alignment_mse_weight
            losses = alignment_loss(encoded, attended, output.attention_mask[rows], *settings)
            output.alignment_loss = _in_rows(losses, rows, batch)
        if self.gate is not None:
            fused, gate = self.gate(encoded, attended)
            output.last_hidden_state = output.last_hidden_state.index_copy(0, rows, fused.to(encoded.dtype))
            output.gate = _in_rows(gate.detach().mean(-1), rows, batch)
            output.picture_attention = _in_rows(weights.detach(), rows, batch)


def _in_rows(values: Tensor, rows: Tensor, batch: int) -> Tensor:
    return values.new_zeros(batch, *values.shape[1:]).index_copy(0, rows, values)
