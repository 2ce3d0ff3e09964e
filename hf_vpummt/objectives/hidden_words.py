"""Guess a word that a picture could show from the rest of its caption, so that a source's masks can be filled."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.batching import Examples, compact
from ..runtime.randomness import uniform
from ..text.token_ids import IGNORED, MASK, PAD
from .masked import EncoderObjective

MASKS_IN_A_CAPTION = 2.5  # in the mean
HIGHEST_CHANCE = 0.5


class HiddenWords(EncoderObjective):
    """Eq 15 for whole words, chosen by how visible they are. The picture is left to the word detectors."""

    def initialise(self) -> None:
        self.model.config.fills_masks = not self.model.config.baseline  # Only a Transformer is asked to.

    def inputs(self, batch: Examples, lang: int) -> dict[str, Any]:
        input_ids, labels = hide_words(batch.targets, self._visibility, self.data.is_suffix)
        return {"input_ids": input_ids, "labels": labels, "src_lang_ids": batch.source_langs, "output_logits": False}

    def loss_terms(self, inputs: dict[str, Any], output: Any, is_own: Tensor) -> dict[str, Tensor]:
        return {self.name: is_own.float().mean() * output.word_loss}

    @cached_property
    def _visibility(self) -> Tensor:
        """How far each token's pictures are from the average one. Without pictures, every word is as good."""
        is_word = self.data.has_letters
        detectors = self.model.encoder.word_detectors
        if detectors is None:
            return is_word.float()
        return detectors.words[: len(is_word)].norm(dim=1).float().cpu() * is_word


def hide_words(ids: Tensor, weights: Tensor, is_suffix: Tensor) -> tuple[Tensor, Tensor]:
    """Sentences with one mask in the place of each chosen word, and as labels the first token of each such word.

    Args:
        ids: [batch, length].
        weights: [vocabulary]: how readily a word that starts with each token is chosen.
        is_suffix: [vocabulary]: whether a token goes on with the word before it.
    """
    starts_word = ~is_suffix[ids]
    chances = (MASKS_IN_A_CAPTION * normalize(weights[ids] * starts_word, p=1)).clamp(max=HIGHEST_CHANCE)
    is_chosen = uniform(ids.shape) < chances
    word_starts = (starts_word * torch.arange(ids.shape[1])).cummax(1).values
    is_dropped = is_chosen.gather(1, word_starts) & ~starts_word
    originals = compact(ids.masked_fill(is_dropped, PAD))
    masked = compact(ids.masked_fill(is_dropped, PAD).masked_fill(is_chosen, MASK))
    return masked, originals.where(masked == MASK, IGNORED)
