"""Which words of a translation its picture supplied, and from where in it."""

from typing import NamedTuple

import numpy as np

from ..vision.features import Picture
from .translator import Translator


class SuppliedWord(NamedTuple):
    """A whole word of a translation that the model took from the picture."""

    word: str
    gate: float  # how much of it is owed to the picture, from 0 to 1
    box: list[float]  # the region that it attends to most: left, top, right and bottom, from 0 to 1


def supplied_words(
    translator: Translator, text: str, src_lang: str, picture: Picture | None, beams: int | None = None
) -> list[SuppliedWord]:
    """What the page and the report show of a picture's use, in the translation's order.

    A model without word detectors gives none: the attention of the paper's gate does not follow an object.

    Args:
        translator: Holds the model.
        text: The source.
        src_lang: Its language's code.
        picture: From `encode_pictures` or a feature store.
        beams: Those that the translation was made with. By default, the model's own number.
    """
    look = translator.look(text, src_lang, picture, num_beams=beams)
    if look is None:
        return []
    return [
        SuppliedWord(word, gate, look.boxes[np.argmax(weights)])
        for word, gate, weights in zip(look.words, look.gate, look.attention, strict=True)
        if any(weights)  # A model that sees a picture only as a whole cannot point.
    ]
