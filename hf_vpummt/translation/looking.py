"""Which words of a translation its picture supplied, and from where in it."""

from typing import NamedTuple

import numpy as np

from ..configuration_vpummt import VPUMMTConfig
from ..vision.features import Picture
from .translator import Translator


class SuppliedWord(NamedTuple):
    """A whole word of a translation that the model took from the picture."""

    word: str
    gate: float  # how much of it is owed to the picture, from 0 to 1
    box: list[float]  # the region that it attends to most: left, top, right and bottom, from 0 to 1


def points_at_objects(config: VPUMMTConfig) -> bool:
    """Whether a model has detectors of words. The attention of the paper's gate does not follow an object.

    Args:
        config: The model's settings.
    """
    return config.detects_words


def supplied_words(translator: Translator, text: str, src_lang: str, picture: Picture | None) -> list[SuppliedWord]:
    """What the page and the report show of a picture's use, in the translation's order.

    Args:
        translator: Holds the model.
        text: The source.
        src_lang: Its language's code.
        picture: From `encode_pictures` or a feature store.
    """
    if not points_at_objects(translator.model.config):
        return []
    look = translator.look(text, src_lang, picture)
    if look is None:
        return []
    peaks = [look.boxes[np.argmax(weights)] for weights in look.attention]
    return list(map(SuppliedWord, look.words, look.gate, peaks))
