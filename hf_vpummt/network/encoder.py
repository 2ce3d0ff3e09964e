"""The encoder, which reads a sentence in either language and its picture."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput
from transformers.utils.output_capturing import capture_outputs

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..vision.features import present_regions
from .attention import Layout, SelfAttention, attention_function, padding_mask
from .base import VPUMMTModule
from .carrying import is_content
from .detection import language_shares
from .dropout import LayerDraws
from .embeddings import VPUMMTEmbeddings
from .fusion import Fusion, alignment_loss, attend_to_picture, build_fusion
from .layers import EncoderLayer, in_compute_dtype
from .packing import ChosenRows, Packing
from .pictures import PictureEmbedding


@dataclass
class VPUMMTEncoderOutput(ModelOutput):
    """Positions are the words and then, under Eq 1, the regions. The last three are zero where there is no picture."""

    last_hidden_state: Tensor | None = None  # [batch, positions, dim]
    attention_mask: Tensor | None = None  # [batch, positions]
    src_lang_ids: Tensor | None = None  # [batch], as named or detected
    lengths: Tensor | None = None  # [batch]: the number of tokens
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    gate: Tensor | None = None  # [batch, positions], the mean over channels
    picture_attention: Tensor | None = None  # [batch, positions, regions]
    alignment_loss: Tensor | None = None  # [batch]


class Regions(NamedTuple):
    """The embedded pictures of a batch. Only the rows that have one pay for it."""

    rows: ChosenRows
    states: Tensor  # [chosen rows, regions, dim]
    mask: Tensor  # [batch, regions]


class Encoder(VPUMMTModule):
    """Embeds words and pictures, for the layers of a subclass.

    Args:
        config: The model's settings.
    """

    gate: Fusion | None

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.embeddings = VPUMMTEmbeddings(config)
        self.pictures = PictureEmbedding(config) if config.uses_pictures else None

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.tokens

    @capture_outputs
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        pixel_features: Tensor | None = None,
        pixel_boxes: Tensor | None = None,
        pixel_mask: Tensor | None = None,
        src_lang_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        output_alignment_loss: bool = False,
    ) -> VPUMMTEncoderOutput:
        """Read sentences and their pictures. The other arguments are those of the model's `forward`.

        Args:
            output_alignment_loss: Compute Eq 5-7 too, if the config uses it.
        """
        if input_ids is not None and inputs_embeds is None:
            words = self.embeddings.as_source(input_ids)
            mask = input_ids != self.config.pad_token_id
        elif inputs_embeds is not None and input_ids is None:
            words = inputs_embeds
            mask = words.new_ones(words.shape[:2], dtype=torch.bool)
        else:
            raise InputError("Pass either input_ids or inputs_embeds.")
        if attention_mask is not None:
            mask = attention_mask.bool()
        if input_ids is not None:
            mask = mask & ~is_content(input_ids)  # A span's slot stands for it.
        if src_lang_ids is None:
            ids = self.embeddings.nearest_tokens(words) if input_ids is None else input_ids
            src_lang_ids = language_shares(self.embeddings, ids, mask).argmax(1)

        hidden = self.embeddings(words, src_lang_ids, self.embeddings.find_positions(words.shape[1], mask))
        regions = self._embed_pictures(pixel_features, pixel_boxes, pixel_mask, batch=words.shape[0])
        fields = self._encode(
            hidden,
            mask,
            regions,
            output_attentions=output_attentions or self.config.output_attentions,
            output_hidden_states=output_hidden_states or self.config.output_hidden_states,
            output_alignment_loss=output_alignment_loss and self.config.use_alignment,
        )
        return VPUMMTEncoderOutput(**fields, src_lang_ids=src_lang_ids, lengths=mask.sum(1))

    def _embed_pictures(
        self, features: Tensor | None, boxes: Tensor | None, mask: Tensor | None, batch: int
    ) -> Regions | None:
        if self.pictures is None or features is None:
            return None
        self.pictures.check_shapes(features, boxes, batch)
        mask = present_regions(features) if mask is None else mask.bool()
        rows = ChosenRows(mask.any(1))
        if rows.are_none:
            return None
        return Regions(rows, self.pictures(rows.take(features), None if boxes is None else rows.take(boxes)), mask)

    def _encode(self, hidden: Tensor, mask: Tensor, regions: Regions | None, **wanted: Any) -> dict[str, Any]:
        """Fields of `VPUMMTEncoderOutput`. `wanted` holds the `output_` flags."""
        raise NotImplementedError


class VPUMMTEncoder(Encoder):
    """Transformer layers, then the fusion.

    Args:
        config: The model's settings.
    """

    _can_record_outputs = {"hidden_states": EncoderLayer, "attentions": SelfAttention}

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.layers = nn.ModuleList(EncoderLayer(config, index) for index in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.d_model)
        self.gate = build_fusion(config) if config.uses_pictures and config.use_gate else None

    def _encode(self, hidden: Tensor, mask: Tensor, regions: Regions | None, **wanted: Any) -> dict[str, Tensor]:
        if regions is not None and self.config.use_concatenation:  # Eq 1
            marked = regions.states + self.embeddings.languages.weight[-1] * self.embeddings.scale
            hidden = torch.cat([hidden, regions.rows.put(marked.to(hidden.dtype))], dim=1)
            mask = torch.cat([mask, regions.mask], dim=1)

        hidden = in_compute_dtype(hidden)
        packing = Packing(None if wanted["output_hidden_states"] else mask)  # They are recorded as they are.
        attend = attention_function(self.config, wanted["output_attentions"])
        layout = Layout(packing, padding_mask(self.config, hidden, mask), attend)
        hidden = packing.pack(hidden)
        for layer in self.layers:
            hidden = layer(hidden, layout, LayerDraws())
        hidden = packing.unpack(self.norm(hidden))

        fields = {"last_hidden_state": hidden, "attention_mask": mask}
        if regions is not None:
            fields |= self._fuse(hidden, mask, regions, wanted["output_alignment_loss"])
        return fields

    def _fuse(self, hidden: Tensor, mask: Tensor, regions: Regions, align: bool) -> dict[str, Tensor]:
        rows = regions.rows
        encoded = rows.take(hidden)
        region_mask = rows.take(regions.mask)
        attended, weights = attend_to_picture(encoded, regions.states, region_mask)
        fields = {}
        if align:
            settings = self.config.alignment_temperature, self.config.alignment_mse_weight
            fields["alignment_loss"] = rows.put(alignment_loss(encoded, attended, rows.take(mask), *settings))
        if self.gate is not None:
            fused, gate = self.gate(encoded, attended, regions.states, region_mask)
            fields["last_hidden_state"] = rows.put(fused.to(hidden.dtype), others=hidden)
            fields["gate"] = rows.put(gate.detach().mean(-1))
            fields["picture_attention"] = rows.put(weights.detach())
        return fields
