"""What a reading makes of a sentence."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from .spans import Span


class Case(Enum):
    """How a sentence was typed."""

    SENTENCE = auto()
    LOWER = auto()
    TITLE = auto()
    UPPER = auto()


class Word(NamedTuple):
    """A word or a punctuation mark."""

    typed: str
    text: str  # as read, with any space before it
    stem: str = ""  # the piece that stands for it; punctuation has none
    is_known: bool = True
    is_foreign: bool = False  # It has a letter that the model never saw.

    @property
    def has_unusual_capital(self) -> bool:
        """Whether it was typed with a capital that the corpus does not give it."""
        return self.typed[0].isupper() and self.text.islower()


@dataclass
class Sentence:
    """A text as read.

    Args:
        items: What the model is given, in order.
        case: How it was typed.
        names: The unknown words that became spans.
    """

    items: list[Word | Span]
    case: Case
    names: list[Word]

    @property
    def words(self) -> list[Word]:
        """The words that the model must translate."""
        return [item for item in self.items if isinstance(item, Word) and item.stem]

    @property
    def text(self) -> str:
        """The words and punctuation, without the spans."""
        return "".join(item.text for item in self.items if isinstance(item, Word)).strip()
