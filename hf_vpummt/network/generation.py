"""`generate` for the translator: languages by name, a length limit from the source, and the fast searches."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationConfig, GenerationMixin, LogitsProcessorList, StoppingCriteriaList

from ..text.directions import Codes, direction_ids
from .carrying import Carried, is_content
from .coverage import Coverage
from .rules import CarrySlots, Guidance, RowLimits
from .search import Stepper, beam_search, greedy_search
from .similarity import word_vectors

_LATER_ARGUMENTS = list(inspect.signature(GenerationMixin.generate).parameters)[3:-1]
_SOURCE_INPUTS = {"input_ids", "inputs_embeds", "encoder_outputs", "attention_mask", "src_lang_ids", "tgt_lang_ids"}
_SOURCE_INPUTS |= {"pixel_features", "pixel_boxes", "pixel_mask"}
_TOKEN_IDS = {"bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"}

# The fast searches take these options with any value, and the next ones with the value shown.
_BEAM_OPTIONS: dict[str, Any] = {"num_beams": 1, "length_penalty": 1.0, "num_return_sequences": 1}
_FAST_OPTIONS = {*_BEAM_OPTIONS, "logits_processor", "max_length", "max_new_tokens", "min_length", "min_new_tokens"}
_FAST_OPTIONS |= {*_SOURCE_INPUTS, "labels", "check_languages", "prune_beams", "finite_logits", "transformers_version"}
_USUAL_OPTIONS = dict.fromkeys(["do_sample", "output_attentions", "output_hidden_states", "synced_gpus"], False)
_USUAL_OPTIONS |= {"use_cache": True}


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Without dropout.

    Args:
        model: If it is not training it is left alone, so other threads may be using it.
    """
    was_training = model.training
    try:
        if was_training:
            model.eval()
        yield
    finally:
        if was_training:
            model.train()


class VPUMMTGenerationMixin(GenerationMixin):
    """The searches of `VPUMMTForConditionalGeneration`."""

    @torch.no_grad()
    def generate(
        self,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *args: Any,
        src_lang: Codes = None,
        tgt_lang: Codes = None,
        check_languages: bool = True,
        prune_beams: bool = False,
        **kwargs: Any,
    ) -> Any:
        """`GenerationMixin.generate`, with dropout off even in training mode.

        Unless a maximum length is given, each row may run to three times its source plus ten tokens. The spans
        that the tokenizer has marked, such as numbers and tags, come out exactly once in each sequence.

        Args:
            inputs: The source's `input_ids`.
            generation_config: Options, in place of the model's own.
            args: The library's further arguments, in its order.
            src_lang: A language code, or one for each row. With no language named, the text decides.
            tgt_lang: Like `src_lang`. A side that is not named is the other language.
            check_languages: Warn if a text is clearly not in the source language that was named.
            prune_beams: Give up beams that are unlikely to win, as `Translator` does. A few results then differ from
                the library's. Only the fast search for one sequence heeds this.
            kwargs: The inputs of `forward`, and the library's options.
        """
        kwargs |= zip(_LATER_ARGUMENTS, args, strict=False)
        if inputs is not None:
            kwargs["input_ids"] = inputs
        carried = _take_out_spans(kwargs)
        options = self._all_options(kwargs, generation_config)
        source = {name: options[name] for name in options.keys() & _SOURCE_INPUTS}
        rows = max((len(codes) for codes in (src_lang, tgt_lang) if not isinstance(codes, str | None)), default=1)
        source |= direction_ids(self.config.languages, src_lang, tgt_lang, rows)
        recording = {name: options.get(name, False) for name in ("output_attentions", "output_hidden_states")}

        with evaluating(self):
            encoded, lang_ids = self.encode(**source, **recording, check_languages=check_languages)
            kwargs["encoder_outputs"] = replace(encoded)  # Beam search expands its fields in place.
            kwargs |= {"tgt_lang_ids": lang_ids, "finite_logits": False}
            kwargs["src_lang_ids"] = encoded.src_lang_ids  # An assistant model encodes the source again.
            kwargs |= self._length_options(options, encoded.lengths)
            kwargs |= self._guidance_options(options, encoded, lang_ids)
            if self._is_plain(options):
                kwargs |= _fast_options(options, prune_beams)
            slots = carried.slots() if carried else [[]] * len(lang_ids)
            if any(slots) or self.config.slot_token_ids:
                rule = CarrySlots(slots, self.config.slot_token_ids, self.config.eos_token_id, lang_ids.device)
                kwargs["logits_processor"] = LogitsProcessorList([*(kwargs.get("logits_processor") or []), rule])
            if generation_config is not None:  # The library deprecates options beside one.
                generation_config = copy.deepcopy(generation_config)
                kwargs = generation_config.update(**kwargs)
            output = super().generate(generation_config=generation_config, **kwargs)
        if carried is None:
            return output
        vectors = word_vectors(self.encoder.embeddings).vectors
        if isinstance(output, Tensor):
            return carried.put_back(output, vectors)
        output.sequences = carried.put_back(output.sequences, vectors)
        return output

    def searches_fast(self, keywords: dict[str, Any]) -> bool:
        """Whether `generate` would use the fast searches, which draw no random numbers and call no user code.

        Args:
            keywords: Those of `generate`.
        """
        return self._is_plain(self._all_options(keywords))

    @torch.no_grad()
    def search(
        self,
        encoded: Any,
        lang_ids: Tensor,
        limits: Tensor,
        temperature: float = 0.0,
        bias: Tensor | None = None,
        coverage: Coverage | None = None,
    ) -> Tensor:
        """Ids of at least one word, [batch, length], without the set-up of `generate`. For use in training.

        Args:
            encoded: The encoder's output.
            lang_ids: [batch]: the languages to write.
            limits: [batch]: the most tokens of each row.
            temperature: Zero is greedy. Above it, tokens are sampled.
            bias: [vocabulary], added to the logits.
            coverage: Rewards for rendering the sources' words.
        """
        start = torch.full_like(lang_ids[:, None], self.config.decoder_start_token_id)
        stepper = Stepper(self, encoded, lang_ids, limits, min_length=1, beams=1)
        stepper.coverage = coverage
        if bias is not None:
            stepper.bias = bias.to(lang_ids.device)[stepper.tokens]
        return greedy_search(stepper, start, temperature)[:, 1:]

    def _all_options(self, keywords: dict[str, Any], given: GenerationConfig | None = None) -> dict[str, Any]:
        options = _chosen_options(self.generation_config)
        if given is not None:
            options |= _chosen_options(given)
        return {name: value for name, value in (options | keywords).items() if value is not None}

    def _is_plain(self, options: dict[str, Any]) -> bool:
        stored = self.generation_config
        usual = _USUAL_OPTIONS | {name: getattr(stored, name) for name in _TOKEN_IDS}
        return (
            isinstance(stored.eos_token_id, int)
            and 1 <= options.get("num_return_sequences", 1) <= options.get("num_beams", 1)
            and not options.get("logits_processor")
            and all(name in usual and options[name] == usual[name] for name in options.keys() - _FAST_OPTIONS)
        )

    def _length_options(self, options: dict[str, Any], source_lengths: Tensor) -> dict[str, Any]:
        most = self.config.max_position_embeddings
        lengths: dict[str, Any] = {}
        if options.keys() & {"max_length", "max_new_tokens"}:
            limits = torch.full_like(source_lengths, most)
        else:
            least = options.get("min_new_tokens", options.get("min_length", 0))
            prompt = options["decoder_input_ids"].shape[1] if "decoder_input_ids" in options else 0
            limits = (prompt + (3 * source_lengths + 10).clamp(min=least)).clamp(max=most)
            lengths["max_length"] = int(limits.max()) + 1
        criteria = StoppingCriteriaList([*options.get("stopping_criteria", []), RowLimits(limits)])
        return lengths | {"stopping_criteria": criteria}

    def _guidance_options(self, options: dict[str, Any], encoded: Any, lang_ids: Tensor) -> dict[str, Any]:
        scale = options.get("guidance_scale", 1)
        if scale == 1:
            return {}
        empty = torch.full_like(lang_ids[:, None], self.config.eos_token_id)
        ids = options.get("negative_prompt_ids", empty).expand(len(lang_ids), -1)
        mask = options.get("negative_prompt_attention_mask", ids != self.config.pad_token_id).expand_as(ids)
        guidance = Guidance(self, scale, self.encoder(ids, mask, src_lang_ids=encoded.src_lang_ids), lang_ids)
        rules = LogitsProcessorList([guidance, *options.get("logits_processor", [])])
        return {"logits_processor": rules, "guidance_scale": None}


def _take_out_spans(kwargs: dict[str, Any]) -> Carried | None:
    """Leave only slots in the source among `kwargs`."""
    input_ids = kwargs.get("input_ids")
    if input_ids is None or input_ids.ndim != 2 or not is_content(input_ids).any():
        return None
    carried = Carried(input_ids, kwargs.pop("attention_mask", None))
    kwargs["input_ids"] = carried.input_ids
    return carried


def _chosen_options(config: GenerationConfig) -> dict[str, Any]:
    """`Seq2SeqTrainer` fills every gap in a model's options with the library's default, such as 20 tokens."""
    options = {name: value for name, value in vars(config).items() if value is not None and not name.startswith("_")}
    defaults = {name: value for name, value in config._get_default_generation_params().items() if value is not None}
    if not options.keys() >= defaults.keys():
        return options
    return {name: value for name, value in options.items() if value != defaults.get(name)}


def _fast_options(options: dict[str, Any], prune_beams: bool) -> dict[str, Any]:
    """With beams of its own, `generate` would copy every input for each. Nor is its cache needed."""
    settings = {name: options.get(name, usual) for name, usual in _BEAM_OPTIONS.items()}
    settings["prune"] = prune_beams and settings["num_return_sequences"] == 1
    return _BEAM_OPTIONS | {"custom_generate": partial(_fast_search, settings), "use_cache": False}


def _fast_search(
    settings: dict[str, Any],
    model: Any,
    input_ids: Tensor,
    logits_processor: LogitsProcessorList,
    stopping_criteria: StoppingCriteriaList,
    generation_config: GenerationConfig,
    **model_kwargs: Any,
) -> Tensor:
    beams = settings["num_beams"]
    (limits,) = (rule.limits for rule in stopping_criteria if isinstance(rule, RowLimits))
    limits = limits.clamp(max=generation_config.max_length - 1)
    min_length = generation_config.min_length - 1
    with torch.inference_mode():
        stepper = Stepper(
            model, model_kwargs["encoder_outputs"], model_kwargs["tgt_lang_ids"], limits, min_length, beams
        )
        for rule in logits_processor:
            if isinstance(rule, CarrySlots):
                stepper.carry(rule)
        sequences = greedy_search(stepper, input_ids) if beams == 1 else beam_search(stepper, input_ids, **settings)
    return sequences.clone()  # Tensors made in inference mode could not be trained on.
