"""What a model can be asked to learn. A recipe names objectives from `OBJECTIVES`, or a user's own."""

from .back_translation import BackTranslation
from .base import Objective
from .comparable import Comparable
from .denoising import Denoising
from .hidden_words import HiddenWords
from .masked import Masked
from .parallel import Parallel
from .word_by_word import WordByWord

# An objective's place here seeds the order in which it reads the captions, so add new ones at the end.
OBJECTIVES: dict[str, type[Objective]] = {
    "masked": Masked,
    "denoising": Denoising,
    "word_by_word": WordByWord,
    "back_translation": BackTranslation,
    "parallel": Parallel,
    "comparable": Comparable,
    "hidden_words": HiddenWords,
}

__all__ = ["OBJECTIVES", "Objective"]
