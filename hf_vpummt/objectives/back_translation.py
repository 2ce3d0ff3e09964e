"""Online back-translation (Eq 10-14)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.batching import Examples, stack_padded, trim
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.coverage import Coverage
from ..network.generation import evaluating
from ..processing_vpummt import picture_inputs
from ..text.token_ids import EOS, PAD
from .balance import rebalanced
from .base import Objective

GENERATION_ROWS = 512
FULL_REWARD_GAP = 0.25  # the logarithm of the corpora's difference in wordiness


class Steering(NamedTuple):
    """How the search departs from the likeliest translation.

    Args:
        temperature: For sampling among the likeliest tokens; 0 is greedy.
        bias: [vocabulary]: added to the logits.
        coverage: Each token's translations and the rewards for writing them, both [vocabulary, candidates].
    """

    temperature: float = 0.0
    bias: Tensor | None = None
    coverage: tuple[Tensor, Tensor] | None = None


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
        ratio = self.data.length_ratios[lang]
        bias = self.bias[other]
        steering = Steering(self.settings.temperature, bias, self._coverage(lang))
        sources = back_translate(self.model, captions.targets, lang, pictures, ratio, steering)
        if self.settings.balance:
            expected_length = ratio * int((captions.targets != PAD).sum())
            only_rare = not self.data.are_alike
            self.bias[other] = rebalanced(bias, sources, self.data.counts[other], expected_length, only_rare)
        return captions.translated_from(sources)

    def state_dict(self) -> dict[str, Any]:
        return {"bias": self.bias}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.bias = state["bias"]

    def _coverage(self, lang: int) -> tuple[Tensor, Tensor] | None:
        """A model follows its corpora's habits in place of its source only as far as these differ."""
        difference = min(1.0, abs(math.log(self.data.wordiness)) / FULL_REWARD_GAP)
        reward = self.settings.coverage_reward * difference
        if not reward or not self.data.word_tables:
            return None
        table = self.data.word_tables[lang]
        return table.candidates, reward * table.sureness


@torch.no_grad()
def back_translate(
    model: VPUMMTForConditionalGeneration,
    ids: Tensor,
    lang: int,
    pictures: Callable[[Tensor], dict[str, Tensor]],
    length_ratio: float,
    steering: Steering,
) -> Tensor:
    """Eq 10: `ids` in the other language, from the frozen model.

    Args:
        model: On any device. The result is on the CPU.
        ids: [rows, length].
        lang: The index of their language.
        pictures: Gives the model's picture inputs for some of the rows.
        length_ratio: A translation's expected length over its source's. It is cut at 1.3 times that, plus 5.
        steering: Of the search.
    """
    lengths = (ids != PAD).sum(1)
    order = lengths.argsort(stable=True)
    parts = []
    for rows in order.tensor_split(math.ceil(len(ids) / GENERATION_ROWS)):
        sources = trim(ids[rows])
        coverage = None
        if steering.coverage is not None:
            coverage = Coverage(*(table[sources].to(model.device) for table in steering.coverage))
        sources = sources.to(model.device)
        langs = torch.full_like(sources[:, 0], lang)
        limits = (1.3 * length_ratio * lengths[rows] + 5).long().clamp(max=model.config.max_position_embeddings - 1)
        shown = {name: tensor.to(model.device) for name, tensor in pictures(rows).items()}
        with evaluating(model):
            encoded = model.encoder(sources, src_lang_ids=langs, **shown)
            found = model.search(
                encoded, 1 - langs, limits.to(model.device), steering.temperature, steering.bias, coverage
            )
        parts.append(found.cpu())
    return _ending_in_eos(stack_padded(parts)[order.argsort()])


def _ending_in_eos(ids: Tensor) -> Tensor:
    ids = torch.nn.functional.pad(ids.masked_fill(ids == EOS, PAD), (0, 1), value=PAD)
    return trim(ids.scatter(1, (ids != PAD).sum(1, keepdim=True), EOS))
