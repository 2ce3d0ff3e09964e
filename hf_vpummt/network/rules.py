"""The translator's own logits processors and stopping criteria."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import LogitsProcessor, StoppingCriteria

from .encoder import VPUMMTEncoderOutput

EARLY_END_COST = 4.0  # in log-probability. Forbidding the end would have a model make up words to reach its slot.


class RowLimits(StoppingCriteria):
    """Ends each row at its own length, so that a result does not depend on its batch.

    Args:
        limits: [batch]: the most tokens after the first.
    """

    def __init__(self, limits: Tensor) -> None:
        self.limits = limits

    def __call__(self, input_ids: Tensor, scores: Any, **kwargs: Any) -> Tensor:
        return _for_each_beam(input_ids.shape[1] > self.limits, input_ids)


class Guidance(LogitsProcessor):
    """Classifier-free guidance. The library's own gives the output so far to the encoder, as if there were none.

    Args:
        model: The translator.
        scale: 1 changes nothing. More moves away from what `negative` would give.
        negative: The encoder's output for the source to move away from.
        lang_ids: [batch]: the languages to write.
    """

    def __init__(self, model: Any, scale: float, negative: VPUMMTEncoderOutput, lang_ids: Tensor) -> None:
        self.model = model
        self.scale = scale
        self.negative = negative
        self.lang_ids = lang_ids

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        negative = VPUMMTEncoderOutput({name: _for_each_beam(part, input_ids) for name, part in self.negative.items()})
        lang_ids = _for_each_beam(self.lang_ids, input_ids)
        # With no cache, as a processor is not told how beams are reordered.
        output = self.model(
            encoder_outputs=negative, decoder_input_ids=input_ids, tgt_lang_ids=lang_ids, use_cache=False
        )
        unguided = output.logits[:, -1].float().log_softmax(-1)
        guided = unguided + self.scale * (scores.log_softmax(-1) - unguided)
        return guided.where(scores.isfinite(), scores)


class CarrySlots(LogitsProcessor):
    """Has each slot of a source written once. The fast searches take it, as well as the stock ones.

    A slot that is not owed is ruled out, and ending while one is owed has a cost. `Carried` puts in any still left.

    Args:
        slots: Each row's slots.
        reserved: The tokens that are never anything but slots.
        eos_id: The token that ends a sentence.
        device: The model's.
    """

    def __init__(self, slots: Sequence[list[int]], reserved: Sequence[int], eos_id: int, device: torch.device) -> None:
        in_use = set(chain.from_iterable(slots))
        ids = [*sorted(in_use), *sorted(set(reserved) - in_use)]
        self.in_use = len(in_use)
        self.tokens = torch.tensor([*ids, eos_id], device=device)
        self.wanted = torch.tensor([[row.count(slot) for slot in ids] for row in slots], device=device)
        self.is_slot = (self.wanted > 0) | torch.tensor([slot in reserved for slot in ids], device=device)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        penalties = self.penalties(input_ids.unflatten(0, (len(self.wanted), -1)), slice(None))
        return scores.index_add(1, self.tokens, penalties.flatten(0, 1).to(scores.dtype))

    def penalties(self, sequences: Tensor, rows: Tensor | slice) -> Tensor:
        """What to add to the scores of `tokens`, [rows, beams, tokens].

        Args:
            sequences: [rows, beams, length]: what has been written.
            rows: Which of the batch's rows these are.
        """
        written = (sequences[:, :, None] == self.tokens[: self.in_use, None]).sum(3)
        is_owed = F.pad(written, (0, self.wanted.shape[1] - self.in_use)) < self.wanted[rows, None]
        slots = torch.where(self.is_slot[rows, None] & ~is_owed, -torch.inf, 0.0)
        return torch.cat([slots, -EARLY_END_COST * is_owed.any(2, keepdim=True)], dim=2)


def _for_each_beam(per_row: Tensor, sequences: Tensor) -> Tensor:
    return per_row.repeat_interleave(len(sequences) // len(per_row), dim=0)
