"""One encoder and one decoder that serve both languages, with pictures joined as in `network.fusion`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import (
    AutoModel,
    AutoModelForPreTraining,
    AutoModelForSeq2SeqLM,
    DynamicCache,
    EncoderDecoderCache,
    PreTrainedModel,
)
from transformers import initialization as init
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import ModelOutput

from .configuration_vpummt import VPUMMTConfig
from .errors import InputError
from .network.decoder import Decoded, VPUMMTDecoder
from .network.detection import SURE, language_shares
from .network.embeddings import VPUMMTEmbeddings, language_ids
from .network.encoder import VPUMMTEncoder, VPUMMTEncoderOutput
from .network.generation import VPUMMTGenerationMixin
from .network.layers import Memory
from .network.losses import token_losses
from .network.recurrent import RecurrentDecoder, RecurrentEncoder
from .text.token_ids import IGNORED
from .vision.features import present_regions


@dataclass
class VPUMMTSeq2SeqOutput(Seq2SeqLMOutput):
    """`Seq2SeqLMOutput` with the parts of its loss."""

    row_losses: Tensor | None = None
    alignment_loss: Tensor | None = None


@dataclass
class VPUMMTPreTrainingOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    word_loss: Tensor | None = None
    region_loss: Tensor | None = None
    alignment_loss: Tensor | None = None


class VPUMMTPreTrainedModel(PreTrainedModel):
    config_class = VPUMMTConfig
    config: VPUMMTConfig
    encoder: VPUMMTEncoder | RecurrentEncoder
    _supports_sdpa = True
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, VPUMMTEmbeddings):
            init.zeros_(module.output_bias)
            init.ones_(module.vocabularies)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.7 * self.config.d_model**-0.5)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """See `FromInstalledPackage`."""

    def save_pretrained(
        self, save_directory: str | Path, *args: Any, push_to_hub: bool = False, **options: Any
    ) -> None:
        """A push goes through `push_to_hub`, as the stock one would make a public repository with no processor."""
        names = options.keys() & {"repo_id", "processor", "private", "token", "commit_message", "create_pr"}
        for_hub = {name: options.pop(name) for name in names}
        super().save_pretrained(save_directory, *args, **options)
        if push_to_hub:
            self.push_to_hub(**{"repo_id": Path(save_directory).name} | for_hub)

    def push_to_hub(self, repo_id: str, processor: Any = None, **options: Any) -> str:
        """Upload the model with its card and its processor, by default the one that it was loaded with."""
        from .hub.publishing import publish
        from .processing_vpummt import VPUMMTProcessor

        if processor is None and not self.name_or_path:
            raise InputError("This model was not loaded from a folder. Pass its processor, as processor=.")
        return publish(self, processor or VPUMMTProcessor.from_pretrained(self.name_or_path), repo_id, **options)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embeddings.tokens

    def get_encoder(self, modality: str | None = None) -> nn.Module:
        return self.encoder


class VPUMMTForConditionalGeneration(VPUMMTPreTrainedModel, VPUMMTGenerationMixin):
    """The translator."""

    _keys_to_ignore_on_load_unexpected = ["region_heads"]

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.encoder = (RecurrentEncoder if config.baseline else VPUMMTEncoder)(config)
        self.decoder = (RecurrentDecoder if config.baseline else VPUMMTDecoder)(config)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        pixel_features: Tensor | None = None,
        pixel_boxes: Tensor | None = None,
        pixel_mask: Tensor | None = None,
        src_lang_ids: Tensor | None = None,
        tgt_lang_ids: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: VPUMMTEncoderOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        labels: Tensor | None = None,
        row_weights: Tensor | None = None,
        label_smoothing: float = 0.0,
        token_chances: Tensor | None = None,
        output_logits: bool = True,
        num_items_in_batch: Tensor | float | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = False,
        output_hidden_states: bool | None = False,
        return_dict: bool | None = True,
    ) -> Seq2SeqLMOutput | tuple:
        """With `labels`, the loss is their mean cross-entropy plus the weighted alignment loss.

        Args:
            pixel_features: [batch, regions, dim]. A region of zeros is absent, so a row of zeros has no picture.
            pixel_boxes: [batch, regions, 4]: left, top, right and bottom, from 0 to 1.
            pixel_mask: [batch, regions], to mark absent regions explicitly.
            src_lang_ids, tgt_lang_ids: [batch], indices into `config.languages`.
        """
        recording = {"output_attentions": output_attentions, "output_hidden_states": output_hidden_states}
        encoded: Any = encoder_outputs or self.encoder(
            *(input_ids, attention_mask, pixel_features, pixel_boxes, pixel_mask, src_lang_ids),
            output_alignment_loss=labels is not None,
            **recording,
        )
        if decoder_input_ids is None:
            if labels is None:
                raise InputError("Pass labels or decoder_input_ids, or call generate().")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if cache is None and (self.config.use_cache and labels is None if use_cache is None else use_cache):
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        tgt_lang_ids = language_ids(tgt_lang_ids, decoder_input_ids, default=1)
        wanted = None
        if labels is not None and not output_logits and cache is None:
            wanted = (labels != IGNORED).flip(1).cumsum(1).flip(1) > 0  # up to each row's last label
        decoded = self.decode(
            decoder_input_ids, tgt_lang_ids, encoded, decoder_attention_mask, cache, wanted=wanted, **recording
        )

        embeddings, hidden = self.encoder.embeddings, decoded.last_hidden_state
        loss = row_losses = alignment = None
        if labels is not None:
            row_losses = token_losses(embeddings, hidden, labels, tgt_lang_ids, label_smoothing, token_chances).sum(1)
            alignment = _mean_alignment(encoded)
            if num_items_in_batch is None:
                num_items_in_batch = (labels != IGNORED).sum().clamp(min=1)
            weighted = row_losses if row_weights is None else row_weights * row_losses
            loss = weighted.sum() / num_items_in_batch + self.config.alignment_weight * alignment
        output = VPUMMTSeq2SeqOutput(
            loss=loss,
            logits=embeddings.logits(hidden, tgt_lang_ids) if output_logits else None,
            row_losses=row_losses,
            alignment_loss=alignment,
            cache=cache,
            decoder_hidden_states=decoded.hidden_states,
            decoder_attentions=decoded.attentions,
            cross_attentions=decoded.cross_attentions,
            encoder_last_hidden_state=encoded.last_hidden_state,
            encoder_hidden_states=encoded.hidden_states,
            encoder_attentions=encoded.attentions,
        )
        return output.to_tuple() if return_dict is False else output

    def decode(
        self,
        input_ids: Tensor,
        lang_ids: Tensor,
        encoded: Any,
        attention_mask: Tensor | None = None,
        cache: EncoderDecoderCache | None = None,
        **options: Any,
    ) -> Decoded:
        past, length = 0 if cache is None else int(cache.get_seq_length()), input_ids.shape[1]
        mask = torch.ones(1, 1, length, past + length, dtype=torch.bool, device=input_ids.device).tril(past)
        if attention_mask is not None:
            mask = mask & attention_mask.bool()[:, None, None, :]
        memory = Memory(encoded.last_hidden_state, encoded.attention_mask)
        return self.decoder(self.encoder.embeddings(input_ids, lang_ids, past), mask, memory, cache, **options)

    def label_losses(
        self,
        targets: Tensor,
        tgt_lang_ids: Tensor,
        encoded: VPUMMTEncoderOutput,
        smoothing: float = 0.0,
        inclusion: Tensor | None = None,
    ) -> Tensor:
        """Each target token's cross-entropy, [batch, length], without the cost of full logits. Pad on the right."""
        labels = targets.masked_fill(targets == self.config.pad_token_id, IGNORED)
        input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        hidden = self.decode(input_ids, tgt_lang_ids, encoded, wanted=labels != IGNORED).last_hidden_state
        return token_losses(self.encoder.embeddings, hidden, labels, tgt_lang_ids, smoothing, inclusion)

    def language_shares(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Each language's share of the evidence in each row, [batch, languages]. With no evidence they are equal.

        Args:
            input_ids: [batch, length].
            attention_mask: [batch, length]. Padding never counts.
        """
        return language_shares(self.encoder.embeddings, input_ids, attention_mask)

    def detect_languages(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Each row's index into `config.languages`, from its own tokens. A tie goes to the first language.

        Args:
            input_ids: [batch, length].
            attention_mask: [batch, length]. Padding never counts.
        """
        return self.language_shares(input_ids, attention_mask).argmax(1)

    def contradicts_languages(
        self, input_ids: Tensor, lang_ids: Tensor, attention_mask: Tensor | None = None
    ) -> Tensor:
        """Whether each row is clearly in another language than the one named, [batch].

        Args:
            input_ids: [batch, length].
            lang_ids: [batch]: the languages named.
            attention_mask: [batch, length]. Padding never counts.
        """
        shares, detected = self.language_shares(input_ids, attention_mask).max(1)
        return (shares >= SURE) & (detected != lang_ids)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted = F.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
        return shifted.masked_fill(shifted == IGNORED, self.config.pad_token_id)

    @torch.no_grad()
    def copy_encoder_to_decoder(self) -> None:
        """Start the decoder from the pre-trained encoder. Its cross-attention stays as it is."""
        own = self.decoder.state_dict()
        for name, weight in self.encoder.state_dict().items():
            if name in own and own[name].shape == weight.shape:
                own[name].copy_(weight)


class VPUMMTForPreTraining(VPUMMTPreTrainedModel):
    """The encoder with heads for masked words and masked regions (Eq 15-16)."""

    _keys_to_ignore_on_load_unexpected = ["decoder"]

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.encoder = VPUMMTEncoder(config)
        specs = config.feature_specs if config.uses_pictures and config.use_concatenation else []
        self.region_heads = nn.ModuleList(nn.Linear(config.d_model, spec.num_labels or spec.dim) for spec in specs)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        pixel_features: Tensor | None = None,
        pixel_boxes: Tensor | None = None,
        pixel_mask: Tensor | None = None,
        src_lang_ids: Tensor | None = None,
        labels: Tensor | None = None,
        region_labels: Tensor | None = None,
        region_targets: Tensor | None = None,
        output_logits: bool = True,
    ) -> VPUMMTPreTrainingOutput:
        """
        Args:
            labels: [batch, length]: the original token where one was masked, otherwise -100.
            region_labels: [batch, regions]: the detector's class where a region was masked, otherwise -100.
            region_targets: Like `pixel_features`: the original feature where a region was masked, otherwise zeros.
                Kinds of feature that have no classes regress these.
        """
        pictures = pixel_features, pixel_boxes, pixel_mask
        encoded = self.encoder(input_ids, attention_mask, *pictures, src_lang_ids, output_alignment_loss=True)
        words, regions = encoded.last_hidden_state.tensor_split([input_ids.shape[1]], dim=1)
        lang_ids, embeddings = language_ids(src_lang_ids, input_ids, default=0), self.encoder.embeddings
        logits = embeddings.logits(words, lang_ids) if output_logits else None
        if labels is None:
            return VPUMMTPreTrainingOutput(logits=logits)
        word_loss = _mean_over(token_losses(embeddings, words, labels, lang_ids), labels != IGNORED)
        region_loss, alignment = self._region_loss(regions, region_labels, region_targets), _mean_alignment(encoded)
        loss = word_loss + region_loss + self.config.alignment_weight * alignment
        return VPUMMTPreTrainingOutput(loss, logits, word_loss, region_loss, alignment)

    def _region_loss(self, hidden: Tensor, labels: Tensor | None, targets: Tensor | None) -> Tensor:
        specs, losses, start = self.config.feature_specs, [torch.zeros(0, device=hidden.device)], 0
        for spec, head in zip(specs, self.region_heads if hidden.shape[1] else [], strict=False):
            rows = slice(start, start + spec.count if len(specs) > 1 else None)
            start += spec.count
            if spec.num_labels and labels is not None:
                masked = labels[:, rows] != IGNORED
                logits = head(hidden[:, rows][masked]).float()
                losses.append(F.cross_entropy(logits, labels[:, rows][masked], reduction="none"))
            elif not spec.num_labels and targets is not None:
                masked = present_regions(targets[:, rows])
                wanted = F.rms_norm(targets[:, rows, : spec.dim][masked].float(), [spec.dim], eps=1e-6)
                losses.append((head(hidden[:, rows][masked]) - wanted).square().mean(-1))
        return torch.cat(losses).sum() / max(1, sum(map(len, losses)))


def _mean_over(values: Tensor, mask: Tensor) -> Tensor:
    return values.sum() / mask.sum().clamp(min=1)


def _mean_alignment(encoded: Any) -> Tensor:
    """Over all rows, so that a picture weighs the same however few its batch has."""
    return encoded.last_hidden_state.new_zeros(()) if encoded.alignment_loss is None else encoded.alignment_loss.mean()


AutoModel.register(VPUMMTConfig, VPUMMTForConditionalGeneration)
AutoModelForSeq2SeqLM.register(VPUMMTConfig, VPUMMTForConditionalGeneration)
AutoModelForPreTraining.register(VPUMMTConfig, VPUMMTForPreTraining)
