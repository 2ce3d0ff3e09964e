"""The encoder, which reads a sentence in either language and its picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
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
from .packing import ChosenRows, Packing, is_tracing
from .pictures import PictureEmbedding, check_shapes
from .word_detectors import WordDetectors, evidence_gate

FILLING_EVIDENCE = 3.0  # in nats. With more, the scene's plainest thing would fill a mask of any kind.


@dataclass
class VPUMMTEncoderOutput(ModelOutput):
    """Positions are the words and then, under Eq 1, the regions. What is of a picture is zero without one."""

    last_hidden_state: Tensor | None = None  # [batch, positions, dim]
    attention_mask: Tensor | None = None  # [batch, positions]
    src_lang_ids: Tensor | None = None  # [batch], as named or detected
    lengths: Tensor | None = None  # [batch]: the number of tokens
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    gate: Tensor | None = None  # [batch, positions], the mean over channels
    picture_attention: Tensor | None = None  # [batch, positions, regions]
    alignment_loss: Tensor | None = None  # [batch]
    word_bias: Tensor | None = None  # [batch, vocabulary]: what the word detectors add to the logits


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
        self.pictures = PictureEmbedding(config) if config.embeds_pictures else None
        self.word_detectors = WordDetectors(config) if config.detects_words else None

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
        fill_masks: bool = True,
    ) -> VPUMMTEncoderOutput:
        """Read sentences and their pictures. The other arguments are those of the model's `forward`.

        Args:
            output_alignment_loss: Compute Eq 5-7 too, if the config uses it.
            fill_masks: False reads a mask as it is, even if the model has learned to fill it.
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
            src_lang_ids = language_shares(self.embeddings, self._ids(input_ids, words), mask).argmax(1)

        if pixel_features is not None and self.config.uses_pictures:
            check_shapes(self.config.feature_specs, pixel_features, pixel_boxes, batch=words.shape[0])
            pixel_mask = present_regions(pixel_features) if pixel_mask is None else pixel_mask.bool()
        regions = self._embed_pictures(pixel_features, pixel_boxes, pixel_mask)
        fields: dict[str, Any] = {}
        # The detectors have seen the training pictures, so a model that learned beside them would trust them too far.
        detect = None
        if self.word_detectors is not None and pixel_features is not None and not self.training:
            detect = partial(self.word_detectors, pixel_features, pixel_mask)
            evidence = detect()
            gate = evidence_gate(evidence, self._ids(input_ids, words).where(mask, self.config.pad_token_id))
            fields["word_bias"] = gate[:, None] * evidence
        if fill_masks and self.config.fills_masks and input_ids is not None and not (self.training or is_tracing()):
            words = self._with_masks_filled(words, input_ids, mask, src_lang_ids, detect)

        fields |= self._encode(
            self.embeddings(words, src_lang_ids, self.embeddings.find_positions(words.shape[1], mask)),
            mask,
            regions,
            output_attentions=output_attentions or self.config.output_attentions,
            output_hidden_states=output_hidden_states or self.config.output_hidden_states,
            output_alignment_loss=output_alignment_loss and self.config.use_alignment,
        )
        return VPUMMTEncoderOutput(**fields, src_lang_ids=src_lang_ids, lengths=mask.sum(1))

    def _with_masks_filled(
        self, words: Tensor, input_ids: Tensor, mask: Tensor, lang_ids: Tensor, detect: Callable[..., Tensor] | None
    ) -> Tensor:
        """Each mask becomes the word that its sentence and its picture together make likeliest."""
        input_ids = input_ids.where(mask, self.config.pad_token_id)
        rows, places = (input_ids == self.config.mask_token_id).nonzero().T
        if not len(rows):
            return words
        states = self(input_ids, src_lang_ids=lang_ids, fill_masks=False, return_dict=True).last_hidden_state
        logits = self.embeddings.logits(states[rows, places, None], lang_ids[rows])[:, 0].float()
        if detect is not None:
            logits += FILLING_EVIDENCE * (detect(beside=input_ids)[rows] / 2).tanh()
        return words.index_put((rows, places), self.embeddings.as_source(logits.argmax(1)))

    def _ids(self, input_ids: Tensor | None, words: Tensor) -> Tensor:
        return self.embeddings.nearest_tokens(words) if input_ids is None else input_ids

    def _embed_pictures(self, features: Tensor | None, boxes: Tensor | None, mask: Tensor | None) -> Regions | None:
        if self.pictures is None or features is None or mask is None:
            return None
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
        self.gate = build_fusion(config) if config.embeds_pictures and config.use_gate else None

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
