"""Answers for the page and its API: each text's translation, and what a reader should know of it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...text.directions import other_language
from ...text.occurrences import whole_words
from ...text.token_ids import SPECIAL_TOKENS
from ..picture_use import SuppliedWord, supplied_words
from ..translator import Translation, Translator


@dataclass(frozen=True)
class Answer:
    """One text and its translation.

    Args:
        source: As typed.
        src_lang: The language that it was translated from.
        tgt_lang: The one that it was translated into.
        apparent_lang: The one that its words point to.
        found: The translation.
        without_picture: What the model writes with no picture. None if it had none.
        supplied: The words that the picture supplied.
    """

    source: str
    src_lang: str
    tgt_lang: str
    apparent_lang: str
    found: Translation
    without_picture: str | None
    supplied: list[SuppliedWord]

    @property
    def is_copied(self) -> bool:
        """Whether the text came through as it was, as does one with no word that the model could translate."""
        return self.found.text.split() == self.source.split()

    @property
    def confidence(self) -> float | None:
        """None where nothing was translated."""
        return None if self.is_copied else self.found.confidence

    @property
    def missing(self) -> list[str]:
        """The words that the model knows but left out."""
        return [word for word in self.found.missing if word not in self.found.unknown]

    @property
    def has_mask(self) -> bool:
        """Whether the source leaves a word to the picture."""
        return SPECIAL_TOKENS["mask_token"] in self.source

    @property
    def can_teach(self) -> bool:
        """Whether the source, with a right translation, is a pair to learn from."""
        is_third_language = self.is_copied and self.found.unseen_script is not None
        return not is_third_language and not self.has_mask and any(map(str.isalpha, self.source))

    @property
    def parts(self) -> list[str]:
        """The source, cut so that every second part is a missing or unknown word."""
        lost = [*self.found.missing, *self.found.unknown]
        return whole_words(lost).split(self.source) if lost else [self.source]


class Desk:
    """Lets one request at a time use the model.

    Args:
        translator: Holds the model.
    """

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.config = translator.model.config
        self._in_use = threading.Lock()

    def answer(self, texts: Sequence[str], src_lang: str | None = None, image: Path | None = None) -> list[Answer]:
        """One answer for each text.

        Args:
            texts: Any texts, blank ones too.
            src_lang: Their language's code. By default, each one's own words decide.
            image: The picture that all of them describe.
        """
        translator = self.translator
        languages = self.config.languages
        with self._in_use:
            (picture,) = translator.processor.encode_pictures([image if self.config.uses_pictures else None])
            pictures = [picture] * len(texts)
            translations = list(translator.translate(texts, src_lang, images=pictures, confidence=True))
            blind = [found.text for found in translator.translate(texts, src_lang)] if picture else [None] * len(texts)
            detected = translator.languages_of(texts)
            answers = []
            for text, apparent, found, plain in zip(texts, detected, translations, blind, strict=True):
                source = src_lang or apparent
                target = languages[other_language(languages.index(source))]
                supplied = supplied_words(translator.look(text, source, picture))
                answers.append(Answer(text, source, target, apparent, found, plain, supplied))
        return answers
