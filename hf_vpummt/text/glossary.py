"""Terms whose translation the user has fixed."""

from collections.abc import Mapping

import regex

from ..errors import InputError
from .casing import lower_case
from .cleaning import clean_text
from .reading import Reading
from .spans import Kind, Part, Span
from .words import UNSPACED

_INSIDE_A_WORD = rf"(?<=(?![{UNSPACED}])\w)(?=(?![{UNSPACED}])\w)"


class Glossary:
    """Finds whole words and phrases, the longest first, whatever their case and keyboard.

    Args:
        terms: Each term's translation.
        reading: That of the source language.
    """

    def __init__(self, terms: Mapping[str, str], reading: Reading) -> None:
        self.alphabet = reading.alphabet
        self.translations: dict[str, str] = {}
        for term, translation in terms.items():
            if not (isinstance(term, str) and isinstance(translation, str) and term.strip() and translation.strip()):
                raise InputError(f"The glossary gives {translation!r} for {term!r}. Both must be text, and not blank.")
            key = lower_case(self._folded(self.alphabet.plain_forms(clean_text(term))), self.alphabet.language)
            self.translations.setdefault(key, " ".join(translation.split()))
        self.pattern = regex.compile(
            rf"(?!{_INSIDE_A_WORD})\L<terms>(?!{_INSIDE_A_WORD})", terms=list(self.translations), cache_pattern=False
        )

    def __call__(self, text: str) -> list[Part]:
        """Cut text at the terms, each of which becomes a span that holds its translation.

        Args:
            text: Part of a sentence, with single spaces.
        """
        folded = self._folded(text)
        small = lower_case(folded, self.alphabet.language)
        source = next(form for form in (text, folded, small) if len(form) == len(small))
        parts: list[Part] = []
        start = 0
        for found in self.pattern.finditer(small):
            parts += [source[start : found.start()], Span(Kind.WORD, self.translations[found[0]])]
            start = found.end()
        return [*parts, source[start:]] if parts else [text]

    def _folded(self, text: str) -> str:
        return " ".join(map(self.alphabet.fold, text.split(" ")))
