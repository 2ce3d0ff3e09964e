"""One encoder and one decoder that serve both languages, with pictures joined as in `network.fusion`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForPreTraining, AutoModelForSeq2SeqLM, DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import GENERATION_CONFIG_NAME, ModelOutput, can_return_tuple

from .auto import ModelFromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .errors import InputError
from .network.base import VPUMMTModule
from .network.decoder import DecoderOutput, VPUMMTDecoder
from .network.detection import LanguageDetectionMixin
from .network.encoder import Encoder, VPUMMTEncoder, VPUMMTEncoderOutput
from .network.generation import VPUMMTGenerationMixin
from .network.losses import token_losses
from .network.packing import is_tracing
from .network.recurrent import RecurrentDecoder, RecurrentEncoder
from .processing_vpummt import VPUMMTProcessor
from .runtime.saved_files import check_intact, naming_damaged_files, saved_files
from .text.directions import language_indices, other_language
from .text.token_ids import IGNORED
from .vision.features import present_regions

# The library hands `forward` keywords that it must pass over. With these, that would be silently wrong.
MISTAKEN_INPUTS = {
    "src_lang": "src_lang_ids",
    "tgt_lang": "tgt_lang_ids",
    "images": "pixel_features",
    "pixel_values": "pixel_features",
    "past_key_values": "cache",
}


@dataclass
class VPUMMTSeq2SeqOutput(Seq2SeqLMOutput):
    """`Seq2SeqLMOutput` with the parts of its loss, before any weight."""

    row_losses: Tensor | None = None  # [batch]: cross-entropy, summed over tokens
    alignment_loss: Tensor | None = None  # the mean over rows


@dataclass
class VPUMMTPreTrainingOutput(ModelOutput):
    """The loss of Eq 16, and its parts before any weight."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    word_loss: Tensor | None = None
    region_loss: Tensor | None = None
    alignment_loss: Tensor | None = None


class VPUMMTPreTrainedModel(ModelFromInstalledPackage, VPUMMTModule, LanguageDetectionMixin):
    """What the translator and the model for pre-training share: loading, saving and the table of words."""

    encoder: Encoder
    _processor_class = VPUMMTProcessor
    # Given the tokens of all accumulated batches, `Trainer` would add up their alignment losses, which are means.
    accepts_loss_kwargs = False

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path | None, *args: Any, **kwargs: Any) -> Any:
        """`PreTrainedModel.from_pretrained`, which names a damaged file in one line.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            args: For the constructor.
            kwargs: The library's options, and settings of the config.
        """
        # The library would look for the Hub's kernels at each change of mode, which in training is twice a round.
        kwargs.setdefault("use_kernels", False)
        with naming_damaged_files(pretrained_model_name_or_path, **kwargs):
            model = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        for path in saved_files(pretrained_model_name_or_path, **kwargs):
            if path.name == GENERATION_CONFIG_NAME:  # The library takes a damaged one for none.
                check_intact(path)
        return model

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embeddings.tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        """Replace the table of words, which is the output layer too.

        Args:
            value: The new table. Every language may write the tokens that it adds.
        """
        self.encoder.embeddings.replace_tokens(value)
        if self.encoder.word_detectors is not None:
            self.encoder.word_detectors.resize(len(value.weight))

    def get_encoder(self, modality: str | None = None) -> nn.Module:
        """The encoder.

        Args:
            modality: Ignored, as one encoder reads words and pictures.
        """
        return self.encoder

    def allow_tokens(self, token_ids: Tensor | Sequence[int], lang: str) -> None:
        """Let a language write, and so learn, tokens that its training text did not have.

        Args:
            token_ids: Of any shape. Special tokens and -100 are passed over.
            lang: The language's code.
        """
        languages = torch.tensor(language_indices(self.config.languages, lang, rows=1), device=self.device)
        ids = torch.as_tensor(token_ids, dtype=torch.long, device=self.device)
        self.encoder.embeddings.allow(ids.clamp(min=0).reshape(1, -1), languages)


class VPUMMTForConditionalGeneration(VPUMMTPreTrainedModel, VPUMMTGenerationMixin):
    """The translator.

    Args:
        config: Its settings.
    """

    _keys_to_ignore_on_load_unexpected = ["region_heads"]

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.encoder = RecurrentEncoder(config) if config.baseline else VPUMMTEncoder(config)
        self.decoder = RecurrentDecoder(config) if config.baseline else VPUMMTDecoder(config)
        self.post_init()

    @can_return_tuple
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
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        row_weights: Tensor | None = None,
        token_chances: Tensor | None = None,
        num_items_in_batch: Tensor | float | None = None,
        output_logits: bool = True,
        finite_logits: bool = True,
        **kwargs: Any,
    ) -> VPUMMTSeq2SeqOutput:
        """With `labels`, the loss is Eq 17: their cross-entropy, plus the mean alignment loss times its weight.

        Args:
            input_ids: [batch, length], padded on either side.
            attention_mask: [batch, length]. By default, all but padding.
            pixel_features: [batch, regions, dim]. A region of zeros is absent, so a row of zeros has no picture.
            pixel_boxes: [batch, regions, 4]: left, top, right and bottom, from 0 to 1. Grid and global features
                need none.
            pixel_mask: [batch, regions], to mark absent regions explicitly.
            src_lang_ids: [batch], indices into `config.languages`. With no language named, the text decides.
            tgt_lang_ids: Like `src_lang_ids`. A side that is not named is the other language.
            decoder_input_ids: [batch, target length]. By default, `labels` shifted right.
            decoder_attention_mask: [batch, cached + target length].
            encoder_outputs: In place of the source and its picture.
            cache: Keys and values from earlier steps.
            labels: [batch, target length], with -100 where there is none.
            use_cache: Return a cache. By default as the config says, unless there are labels or the model trains.
            output_attentions: Return each layer's attention weights.
            output_hidden_states: Return each layer's states.
            inputs_embeds: In place of `input_ids`: rows of `get_input_embeddings()`.
            decoder_inputs_embeds: Likewise, in place of `decoder_input_ids`.
            row_weights: [batch]: multiplies each row's cross-entropy.
            token_chances: [vocabulary], for a sampled softmax: each token's chance of having been drawn, or zero
                if it was not.
            num_items_in_batch: Divides the summed cross-entropy. By default, the number of labels.
            output_logits: False spares the logits, and the work on padding.
            finite_logits: False gives -inf to the tokens that a row's language cannot write, as a search needs.
            kwargs: `label_smoothing`, the share of each label that is spread over its language's vocabulary.
                `Trainer` would take a parameter of that name for a column of labels.
        """
        label_smoothing = kwargs.get("label_smoothing", 0.0)
        for name in kwargs.keys() & MISTAKEN_INPUTS:
            if kwargs[name] is not None:
                raise TypeError(f"forward() takes {MISTAKEN_INPUTS[name]}, not {name}.")
        recording = {
            "output_attentions": _or_default(output_attentions, self.config.output_attentions),
            "output_hidden_states": _or_default(output_hidden_states, self.config.output_hidden_states),
        }
        encoded, tgt_lang_ids = self.encode(
            input_ids=input_ids,
            attention_mask=attention_mask,
            src_lang_ids=src_lang_ids,
            tgt_lang_ids=tgt_lang_ids,
            encoder_outputs=encoder_outputs,
            inputs_embeds=inputs_embeds,
            # Training and scoring name languages on purpose, whatever the text looks like.
            check_languages=output_logits and not self.training and not is_tracing(),
            pixel_features=pixel_features,
            pixel_boxes=pixel_boxes,
            pixel_mask=pixel_mask,
            output_alignment_loss=labels is not None,
            **recording,
        )

        if decoder_input_ids is None and decoder_inputs_embeds is None:
            if labels is None:
                raise InputError("Pass labels or decoder_input_ids, or call generate(). A collator needs model=model.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        is_inference = labels is None and not self.training and not is_tracing()
        if cache is None and _or_default(use_cache, self.config.use_cache and is_inference):
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        wanted = None
        if labels is not None and not output_logits and cache is None:
            wanted = (labels != IGNORED).flip(1).cumsum(1).flip(1) > 0  # up to each row's last label
        target = decoder_input_ids, decoder_inputs_embeds, decoder_attention_mask
        decoded = self._decode(*target, tgt_lang_ids, encoded, cache, wanted=wanted, **recording)

        embeddings = self.encoder.embeddings
        if self.training and output_logits and decoder_input_ids is not None and not is_tracing():
            embeddings.allow(decoder_input_ids, tgt_lang_ids)  # A trainer that smooths labels keeps those to itself.
        hidden = decoded.last_hidden_state
        loss = row_losses = alignment = None
        if labels is not None:
            softmax = label_smoothing, token_chances, encoded.word_bias
            row_losses = token_losses(embeddings, hidden, labels, tgt_lang_ids, *softmax).sum(1)
            total = (row_losses if row_weights is None else row_weights * row_losses).sum()
            count = _count_labels(labels) if num_items_in_batch is None else num_items_in_batch
            alignment = _mean_alignment(encoded)
            loss = total / count + self.config.alignment_weight * alignment
        logits = None
        if output_logits:
            output_layer = embeddings.finite_logits if finite_logits else embeddings.logits
            logits = output_layer(hidden, tgt_lang_ids)
            if encoded.word_bias is not None:
                logits = logits + encoded.word_bias[:, None].to(logits.dtype)
        return VPUMMTSeq2SeqOutput(
            loss=loss,
            logits=logits,
            cache=cache,
            decoder_hidden_states=decoded.hidden_states,
            decoder_attentions=decoded.attentions,
            cross_attentions=decoded.cross_attentions,
            encoder_last_hidden_state=encoded.last_hidden_state,
            encoder_hidden_states=encoded.hidden_states,
            encoder_attentions=encoded.attentions,
            row_losses=row_losses,
            alignment_loss=alignment,
        )

    def encode(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        src_lang_ids: Tensor | Sequence[int] | None = None,
        tgt_lang_ids: Tensor | Sequence[int] | None = None,
        encoder_outputs: Any = None,
        inputs_embeds: Tensor | None = None,
        check_languages: bool = False,
        **encoder_inputs: Any,
    ) -> tuple[VPUMMTEncoderOutput, Tensor]:
        """The encoder's output, and the language to write in each row. The other arguments are those of `forward`.

        Args:
            check_languages: Warn if a text is clearly not in the source language that was named.
            encoder_inputs: The pictures, and what else the encoder should return.
        """
        source = _or_default(input_ids, inputs_embeds) if encoder_outputs is None else encoder_outputs[0]
        if source is None:
            raise InputError("There is nothing to translate. Pass input_ids, inputs_embeds or encoder_outputs.")
        sources = _for_each_row(src_lang_ids, source)
        targets = _for_each_row(tgt_lang_ids, source)
        if sources is None and targets is not None:
            sources = other_language(targets)

        if encoder_outputs is None:
            encoded = self.encoder(
                input_ids, attention_mask, src_lang_ids=sources, inputs_embeds=inputs_embeds, **encoder_inputs
            )
            if check_languages and sources is not None and input_ids is not None:
                self._warn_of_contradiction(input_ids, sources, attention_mask)
        elif isinstance(encoder_outputs, VPUMMTEncoderOutput):
            encoded = encoder_outputs
        else:
            encoded = self._from_bare_states(source, input_ids, attention_mask)
        if targets is None:
            targets = other_language(_or_default(sources, encoded.src_lang_ids))
        return encoded, targets

    def _from_bare_states(self, states: Tensor, input_ids: Tensor | None, mask: Tensor | None) -> VPUMMTEncoderOutput:
        """The library also allows a tuple or a `BaseModelOutput` as `encoder_outputs`."""
        if input_ids is None:
            input_ids = states.new_full(states.shape[:2], self.config.eos_token_id, dtype=torch.long)
        mask = input_ids != self.config.pad_token_id if mask is None else mask.bool()
        if mask.shape != states.shape[:2]:
            raise InputError("encoder_outputs is longer than its mask. Pass the encoder's whole output.")
        return VPUMMTEncoderOutput(states, mask, self.detect_languages(input_ids), lengths=mask.sum(1))

    def _validate_model_kwargs(self, model_kwargs: dict[str, Any]) -> None:
        """`generate` adds these, and the library would refuse them if a subclass's `forward` took `**kwargs`."""
        added = "encoder_outputs", "tgt_lang_ids", "finite_logits"
        super()._validate_model_kwargs({name: value for name, value in model_kwargs.items() if name not in added})

    def _decode(
        self,
        input_ids: Tensor | None,
        words: Tensor | None,
        mask: Tensor | None,
        lang_ids: Tensor,
        encoded: VPUMMTEncoderOutput,
        cache: EncoderDecoderCache | None,
        **options: Any,
    ) -> DecoderOutput:
        embeddings = self.encoder.embeddings
        if words is None:
            words = embeddings.tokens(input_ids)
        past = 0 if cache is None else cache.get_seq_length()  # a tensor, once a static cache is in use
        if mask is None and input_ids is not None and isinstance(past, int) and past == 0:
            mask = (input_ids != self.config.pad_token_id).cumsum(1) > 0  # Only padding on the left could be seen.
        real_tokens = mask if mask is not None and mask.ndim == 2 else None
        positions = embeddings.find_positions(words.shape[1], real_tokens, past)
        return self.decoder(embeddings(words, lang_ids, positions), mask, encoded, cache, **options)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        """The token before each label. The first label has the start token.

        Args:
            labels: [batch, length], padded with -100 on either side.
        """
        shifted = F.pad(labels[:, :-1], (1, 0), value=IGNORED)
        shifted = shifted.masked_fill(shifted == IGNORED, self.config.pad_token_id)
        first = (labels != IGNORED).int().argmax(1, keepdim=True)
        return shifted.scatter(1, first, self.config.decoder_start_token_id)

    @torch.no_grad()
    def copy_encoder_to_decoder(self) -> None:
        """Start the decoder from the pre-trained encoder. Its cross-attention stays as it is."""
        own = self.decoder.state_dict()
        for name, weight in self.encoder.state_dict().items():
            if name in own and own[name].shape == weight.shape:
                own[name].copy_(weight)


class VPUMMTForPreTraining(VPUMMTPreTrainedModel):
    """The encoder with heads for masked words and masked regions (Eq 15-16).

    Args:
        config: Its settings.
    """

    _keys_to_ignore_on_load_unexpected = ["decoder"]

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.encoder = VPUMMTEncoder(config)
        specs = config.feature_specs if config.embeds_pictures and config.use_concatenation else []
        self.region_heads = nn.ModuleList(nn.Linear(config.d_model, spec.num_labels or spec.dim) for spec in specs)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        pixel_features: Tensor | None = None,
        pixel_boxes: Tensor | None = None,
        pixel_mask: Tensor | None = None,
        src_lang_ids: Tensor | None = None,
        labels: Tensor | None = None,
        region_labels: Tensor | None = None,
        region_targets: Tensor | None = None,
        output_logits: bool = True,
        inputs_embeds: Tensor | None = None,
    ) -> VPUMMTPreTrainingOutput:
        """Predict what is masked. The other arguments are those of the translator's `forward`.

        Args:
            labels: [batch, length]: the original token where one was masked, otherwise -100.
            region_labels: [batch, regions]: the detector's class where a region was masked, otherwise -100.
            region_targets: Like `pixel_features`: the original feature where a region was masked, otherwise zeros.
                Kinds of feature that have no classes regress these.
        """
        pictures = pixel_features, pixel_boxes, pixel_mask
        options = {"output_alignment_loss": True, "fill_masks": False}
        encoded = self.encoder(input_ids, attention_mask, *pictures, src_lang_ids, inputs_embeds, **options)
        length = _or_default(input_ids, inputs_embeds).shape[1]
        words, regions = encoded.last_hidden_state.tensor_split([length], dim=1)
        embeddings = self.encoder.embeddings
        logits = embeddings.finite_logits(words, encoded.src_lang_ids) if output_logits else None
        if labels is None:
            return VPUMMTPreTrainingOutput(logits=logits)
        word_loss = token_losses(embeddings, words, labels, encoded.src_lang_ids).sum() / _count_labels(labels)
        region_loss = self._region_loss(regions, region_labels, region_targets)
        alignment = _mean_alignment(encoded)
        loss = word_loss + region_loss + self.config.alignment_weight * alignment
        return VPUMMTPreTrainingOutput(loss, logits, word_loss, region_loss, alignment)

    def _region_loss(self, hidden: Tensor, labels: Tensor | None, targets: Tensor | None) -> Tensor:
        """The mean over the masked regions of all kinds."""
        specs = self.config.feature_specs
        heads: Any = self.region_heads if hidden.shape[1] else []
        losses = [torch.zeros(0, device=hidden.device)]
        start = 0
        for spec, head in zip(specs, heads, strict=False):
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
        joined = torch.cat(losses)
        return joined.sum() / max(1, len(joined))


def _or_default(value: Any, default: Any) -> Any:
    return default if value is None else value


def _for_each_row(lang_ids: Tensor | Sequence[int] | None, source: Tensor) -> Tensor | None:
    """One id may stand for all rows."""
    if lang_ids is None:
        return None
    ids = torch.as_tensor(lang_ids).to(source.device).flatten()
    if ids.shape[0] not in (source.shape[0], 1):
        raise InputError(f"There are {len(source)} sentences but {len(ids)} languages. Give one, or one for each.")
    return ids.expand(source.shape[0])


def _count_labels(labels: Tensor) -> Tensor:
    return (labels != IGNORED).sum().clamp(min=1)


def _mean_alignment(encoded: Any) -> Tensor:
    """Over all rows, so that a picture weighs the same however few its batch has."""
    return encoded.last_hidden_state.new_zeros(()) if encoded.alignment_loss is None else encoded.alignment_loss.mean()


AutoModel.register(VPUMMTConfig, VPUMMTForConditionalGeneration)
AutoModelForSeq2SeqLM.register(VPUMMTConfig, VPUMMTForConditionalGeneration)
AutoModelForPreTraining.register(VPUMMTConfig, VPUMMTForPreTraining)
