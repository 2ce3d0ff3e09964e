"""Online back-translation (Eq 10-14)."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..data.batching import Examples, stack_padded, trim
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.generation import evaluating
from ..processing_vpummt import picture_inputs
from ..text.token_ids import EOS, PAD
from .balance import rebalanced
from .base import Objective

GENERATION_ROWS = 256


class BackTranslation(Objective):
    """Eq 14: recover a real caption from the frozen model's translation of it.

    Attributes:
        bias: [languages, vocabulary]: added to the logits of translation into each language, to keep `balance`.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.bias = torch.zeros(self.data.counts.shape)

    def make(self, drawn: Tensor, lang: int) -> Examples:
        captions = self.captions(drawn, lang)

        def pictures(rows: Tensor) -> dict[str, Tensor]:
            return picture_inputs(self.data.pictures(captions.images[rows.numpy()]))

        other = 1 - lang
        ratio = self.data.mean_lengths[other] / self.data.mean_lengths[lang]
        bias = self.bias[other]
        sources = back_translate(self.model, captions.targets, lang, pictures, ratio, self.settings.temperature, bias)
        if self.settings.balance:
            expected_length = ratio * int((captions.targets != PAD).sum())
            self.bias[other] = rebalanced(bias, sources, self.data.counts[other], expected_length)
        return captions.translated_from(sources)

    def state_dict(self) -> dict[str, Any]:
        return {"bias": self.bias}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.bias = state["bias"]


@torch.no_grad()
def back_translate(
    model: VPUMMTForConditionalGeneration,
    ids: Tensor,
    lang: int,
    pictures: Callable[[Tensor], dict[str, Tensor]],
    length_ratio: float = 1.0,
    temperature: float = 0.0,
    bias: Tensor | None = None,
) -> Tensor:
    """Eq 10: `ids` in the other language, from the frozen model.

    Args:
        model: On any device. The result is on the CPU.
        ids: [rows, length].
        lang: The index of their language.
        pictures: Gives the model's picture inputs for some of the rows.
        length_ratio: A translation's expected length over its source's. It is cut at 1.3 times that, plus 5.
        temperature: For sampling among the likeliest tokens; 0 is greedy.
        bias: [vocabulary]: added to the logits.
    """
    lengths = (ids != PAD).sum(1)
    order = lengths.argsort(stable=True)
    parts = []
    for rows in order.tensor_split(math.ceil(len(ids) / GENERATION_ROWS)):
        sources = trim(ids[rows]).to(model.device)
        langs = torch.full_like(sources[:, 0], lang)
        limits = (1.3 * length_ratio * lengths[rows] + 5).long().clamp(max=model.config.max_position_embeddings - 1)
        shown = {name: tensor.to(model.device) for name, tensor in pictures(rows).items()}
        with evaluating(model):
            encoded = model.encoder(sources, src_lang_ids=langs, **shown)
            parts.append(model.search(encoded, 1 - langs, limits.to(model.device), temperature, bias).cpu())
    return _ending_in_eos(stack_padded(parts)[order.argsort()])


def _ending_in_eos(ids: Tensor) -> Tensor:
    ids = torch.nn.functional.pad(ids.masked_fill(ids == EOS, PAD), (0, 1), value=PAD)
    return trim(ids.scatter(1, (ids != PAD).sum(1, keepdim=True), EOS))
