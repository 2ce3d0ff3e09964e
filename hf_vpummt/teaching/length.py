"""A model that learned from captions alone says too little. A speaker's translations show by how much."""

from collections.abc import Sequence

from ..translation.translator import Translator
from .lesson import Row

SAMPLED_SENTENCES = 150
STEP = 0.15
MOST_STEPS = 2  # Any longer, and the search pads its translations.


def fit_length_penalty(translator: Translator, sentences: Sequence[Row]) -> float | None:
    """The highest penalty under which translations are no longer than the speaker's. None without a beam search.

    Args:
        translator: One that has not learned these sentences.
        sentences: The speaker's.
    """
    search = translator.model.generation_config
    if (search.num_beams or 1) == 1:
        return None
    sides = list(zip(*(row.texts for row in sentences[:SAMPLED_SENTENCES]), strict=True))
    wanted = sum(len(text) for side in sides for text in side)
    penalty = 1.0 if search.length_penalty is None else search.length_penalty
    for _ in range(MOST_STEPS):
        length = 0
        for side, code in zip(sides, translator.model.config.languages, strict=True):
            found = translator.translate(side, code, check_languages=False, length_penalty=penalty + STEP)
            length += sum(len(translation.text) for translation in found)
        if length > wanted:
            break
        penalty += STEP
    return round(penalty, 2)
