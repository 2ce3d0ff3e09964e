"""The translator's own logits processors and stopping criteria."""

from typing import Any

from torch import Tensor
from transformers import LogitsProcessor, StoppingCriteria

from .encoder import VPUMMTEncoderOutput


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


class NumberPush(LogitsProcessor):
    """Makes a number likelier to start, but not to go on. The fast searches take it, as well as the stock ones.

    Args:
        is_digit: [vocabulary].
        push: What a digit's score gains.
    """

    def __init__(self, is_digit: Tensor, push: float) -> None:
        self.is_digit = is_digit
        self.push = push

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        return scores + self.bonus(input_ids[:, -1], slice(None))

    def bonus(self, last: Tensor, tokens: Tensor | slice) -> Tensor:
        """What to add to the scores, [..., tokens].

        Args:
            last: The last token of each sequence.
            tokens: Those that have scores.
        """
        is_digit = self.is_digit.to(last.device)
        return (self.push * ~is_digit[last][..., None]) * is_digit[tokens].float()


def _for_each_beam(per_row: Tensor, sequences: Tensor) -> Tensor:
    return per_row.repeat_interleave(len(sequences) // len(per_row), dim=0)
