"""`generate` for the translator: languages by name, a length limit from the source, and the fast searches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationConfig, GenerationMixin, StoppingCriteria, StoppingCriteriaList

from ..text.directions import direction_ids
from .embeddings import language_ids
from .search import NumberPush, Stepper, beam_search, greedy_search

_MODEL_INPUTS = {"input_ids", "attention_mask", "pixel_features", "pixel_boxes", "pixel_mask"}
_MODEL_INPUTS |= {"src_lang_ids", "tgt_lang_ids"}
# With any other option, `generate` runs its stock search.
_BEAM_OPTIONS: dict[str, Any] = {"num_beams": 1, "length_penalty": 1.0, "num_return_sequences": 1}
_FAST_OPTIONS = {*_BEAM_OPTIONS, "logits_processor", "max_length", "max_new_tokens", "min_length", "min_new_tokens"}
_TOKEN_IDS = {"bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"}
_HARMLESS = {"use_cache": True, "do_sample": False, "output_attentions": False, "output_hidden_states": False}


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Without dropout. A model that is not training is left alone, so other threads may be using it."""
    was_training = model.training
    try:
        if was_training:
            model.eval()
        yield
    finally:
        if was_training:
            model.train()


class RowLimits(StoppingCriteria):
    """Ends each row at its own number of new tokens, so that a result does not depend on its batch."""

    def __init__(self, limits: Tensor) -> None:
        self.limits = limits

    def __call__(self, input_ids: Tensor, scores: Any, **kwargs: Any) -> Tensor:
        return (input_ids.shape[1] > self.limits).repeat_interleave(len(input_ids) // len(self.limits))


class VPUMMTGenerationMixin(GenerationMixin):
    def generate(
        self,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *args: Any,
        src_lang: str | Sequence[str] | None = None,
        tgt_lang: str | Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """`GenerationMixin.generate`, which also takes language codes, one for all rows or one for each.

        Unless a maximum length is given, each row may run to three times its source plus ten tokens.
        Dropout is off, even in training mode.
        """
        source = kwargs.get("input_ids") if inputs is None else inputs
        if source is not None and (src_lang or tgt_lang):
            for name, ids in direction_ids(self.config.languages, src_lang, tgt_lang, len(source)).items():
                kwargs[name] = torch.tensor(ids, device=source.device)
        options = self._with_stored((generation_config.to_diff_dict() if generation_config else {}) | kwargs)
        if not args and self._is_plain(options):
            # With beams of its own, `generate` would copy every picture for each. Nor is its cache needed.
            settings = {name: options.get(name, usual) for name, usual in _BEAM_OPTIONS.items()}
            kwargs |= _BEAM_OPTIONS | {"custom_generate": partial(_fast_search, settings), "use_cache": False}
        if source is not None and not options.keys() & {"max_length", "max_new_tokens"} and len(args) < 2:
            limits = 3 * options.get("attention_mask", source != self.config.pad_token_id).sum(1) + 10
            limits = limits.clamp(min=options.get("min_new_tokens", options.get("min_length", 0)))
            limits = limits.clamp(max=self.config.max_position_embeddings)
            rules = [*options.get("stopping_criteria", []), RowLimits(limits)]
            kwargs["stopping_criteria"] = StoppingCriteriaList(rules)
            kwargs["max_new_tokens"] = int(limits.max())

        with evaluating(self):
            return super().generate(inputs, generation_config, *args, **kwargs)

    def searches_fast(self, keywords: dict[str, Any]) -> bool:
        """Whether these keywords of `generate` allow the fast searches, which draw no lots and call no user code."""
        return self._is_plain(self._with_stored(keywords))

    def _is_plain(self, options: dict[str, Any]) -> bool:
        stored = self.generation_config
        usual = _HARMLESS | {name: getattr(stored, name) for name in _TOKEN_IDS}
        others = options.keys() - _MODEL_INPUTS - _FAST_OPTIONS - {"transformers_version", "_from_model_config"}
        return (
            not self.config.baseline
            and isinstance(stored.eos_token_id, int)
            and 1 <= options.get("num_return_sequences", 1) <= options.get("num_beams", 1)
            and all(type(rule) is NumberPush for rule in options.get("logits_processor", []))
            and all(name in usual and options[name] == usual[name] for name in others)
        )

    def _with_stored(self, options: dict[str, Any]) -> dict[str, Any]:
        options = self.generation_config.to_diff_dict() | options
        return {name: value for name, value in options.items() if value is not None}

    @torch.no_grad()
    def search(
        self, encoded: Any, lang_ids: Tensor, limits: Tensor, temperature: float = 0.0, bias: Tensor | None = None
    ) -> Tensor:
        """Greedy or sampled ids, of at least one word, without the set-up of `generate`. For use in training.

        `bias` is added to the logits. A recurrent baseline is always plainly greedy.
        """
        if self.config.baseline:
            rules: dict[str, Any] = {
                "stopping_criteria": [RowLimits(limits)],
                "max_new_tokens": int(limits.max()),
                "min_new_tokens": 1,
            }
            return self.generate(encoder_outputs=encoded, tgt_lang_ids=lang_ids, num_beams=1, **rules)[:, 1:]
        start = torch.full_like(lang_ids[:, None], self.config.decoder_start_token_id)
        stepper = Stepper(self, encoded, lang_ids, limits, min_length=1, beams=1)
        if bias is not None:
            stepper.bias = bias.to(lang_ids.device)[stepper.tokens]
        return greedy_search(stepper, start, temperature)[:, 1:]


def _fast_search(
    settings: dict[str, Any],
    model: Any,
    input_ids: Tensor,
    logits_processor: Any,
    stopping_criteria: StoppingCriteriaList,
    generation_config: GenerationConfig,
    **model_kwargs: Any,
) -> Tensor:
    beams, lang_ids = settings["num_beams"], language_ids(model_kwargs.get("tgt_lang_ids"), input_ids, default=1)
    limits = torch.full_like(lang_ids, min(generation_config.max_length - 1, model.config.max_position_embeddings))
    limits = next((rule.limits for rule in stopping_criteria if isinstance(rule, RowLimits)), limits)
    encoded, min_length = model_kwargs["encoder_outputs"], generation_config.min_length - 1
    with torch.inference_mode():
        stepper = Stepper(model, encoded, lang_ids, limits, min_length, beams)
        stepper.pushes = [rule for rule in logits_processor if isinstance(rule, NumberPush)]
        sequences = greedy_search(stepper, input_ids) if beams == 1 else beam_search(stepper, input_ids, **settings)
    return sequences.clone()  # Tensors made in inference mode could not be trained on.
