"""The objectives of the teaching recipe. Their text comes from the lesson, and they use no pictures."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..data.batching import Examples, Sentences
from ..objectives import Objective
from ..runtime.randomness import integers
from .rehearsal import translate
from .substitution import Substitution


class Practice(Objective):
    """Eq 14's cross-entropy on pairs of sentences, in which linked words are exchanged for others.

    Args:
        args: As for any objective.
        substitutions: The pairs and the words, for translation into each language.
    """

    def __init__(self, *args: Any, substitutions: Sequence[Substitution]) -> None:
        super().__init__(*args)
        self.substitutions = substitutions

    def pool(self, lang: int) -> Tensor:
        return torch.arange(len(self.substitutions[lang].frames))

    def make(self, drawn: Tensor, lang: int) -> Examples:
        substitute = self.substitutions[lang]
        generator = random.Random(int(integers(2**31, [1])))
        pairs = [substitute(substitute.frames[row], generator) for row in drawn.tolist()]
        sources, targets = (Sentences(side).padded(torch.arange(len(pairs))) for side in zip(*pairs, strict=True))
        limit = self.model.config.max_position_embeddings
        return _examples(sources[:, :limit], targets[:, :limit], lang)


class NewCaptions(Objective):
    """Back-translation of new captions. A language that has none gets no rows: its own outputs would harm it.

    Args:
        args: As for any objective.
        captions: Each language's.
    """

    def __init__(self, *args: Any, captions: Sequence[Sentences]) -> None:
        super().__init__(*args)
        self.new = captions

    def pool(self, lang: int) -> Tensor:
        return torch.arange(len(self.new[lang]) or 1)

    def make(self, drawn: Tensor, lang: int) -> Examples:
        if not len(self.new[lang]):
            nothing = drawn.new_zeros(0, 0)
            return _examples(nothing, nothing, lang)
        targets = self.new[lang].padded(drawn)
        return _examples(translate(self.model, targets, lang, self.settings.temperature), targets, lang)


def _examples(sources: Tensor, targets: Tensor, lang: int) -> Examples:
    rows = len(targets)
    no_pictures = np.full(rows, None)
    source_langs = torch.full((rows,), 1 - lang)
    return Examples(sources, source_langs, targets, no_pictures, torch.ones(rows), torch.zeros_like(source_langs))
