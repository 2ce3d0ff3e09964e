"""A language's captions as the model will read them."""

from collections.abc import Sequence

from .analysis import Analysis
from .reading import Reading


class ReadCorpus(Analysis):
    """The words and stems of captions, after each has been given its usual spelling and case. Spans are left out.

    Args:
        texts: The captions.
        language: Their language's code.
    """

    def __init__(self, texts: Sequence[str], language: str | None = None) -> None:
        reading = Reading.of_corpus(texts, language)
        super().__init__([reading.read(text).text for text in texts])
        self.language = language
        self.starts_with_capitals = sum(text[:1].isupper() for text in texts) > len(texts) / 2
