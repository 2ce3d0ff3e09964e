"""A phrase that a model was taught is one piece of its vocabulary, with ties in place of its spaces."""

from collections.abc import Mapping

from .items import Word
from .spans import Span
from .vocabulary import LEARNED_COUNT
from .words import TIE

LONGEST_PHRASE = 4  # words


class Phrases:
    """Finds one language's phrases in a sentence.

    Args:
        counts: The language's pieces, with the space before each that starts a word.
    """

    def __init__(self, counts: Mapping[str, float]) -> None:
        self.counts = counts
        self.pieces = {piece.lower(): piece for piece in counts if TIE in piece[1:]}
        self.first_words = {piece.partition(TIE)[0] for piece in self.pieces}

    def join(self, items: list[Word | Span]) -> list[Word | Span]:
        """The items, with each phrase as one word. Its last word may have an ending.

        Args:
            items: Those of a sentence.
        """
        if not self.pieces:
            return items
        joined = []
        start = 0
        while start < len(items):
            item, size = self._longest_at(items[start : start + LONGEST_PHRASE])
            joined.append(item)
            start += size
        return joined

    def _longest_at(self, items: list) -> tuple[Word | Span, int]:
        if items[0].text.lower() not in self.first_words:
            return items[0], 1
        for size in range(len(items), 1, -1):
            words = items[:size]
            if not all(isinstance(word, Word) and word.text.startswith(" ") for word in words):
                continue
            text = " " + TIE.join(word.text[1:].lower() for word in words)
            for end in range(len(text), text.rindex(TIE), -1):
                piece = self.pieces.get(text[:end])
                ending = text[end:]
                if piece and (not ending or self.counts.get(ending, 0) >= LEARNED_COUNT):
                    return Word(" ".join(word.typed for word in words), piece + ending, piece), size
        return items[0], 1
