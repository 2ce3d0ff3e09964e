"""One language's stems as words, with their forms and the captions that use them."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from ..data.corpora import Captions
from ..lexicon.counts import occurrences_of
from ..text.analysis import Analysis
from ..text.casing import plain
from ..text.words import WORD_PATTERN

FORMS = 8
EXAMPLES = 2
EXAMPLE_WORDS = 8  # The best example has about so many.
CONTEXT_CHARACTERS = 80  # on each side of the word

_WORD = regex.compile(WORD_PATTERN)


class Example(NamedTuple):
    """A caption, cut around a word.

    Args:
        before, word, after: Its parts. `word` is empty where the caption spells it otherwise.
    """

    before: str
    word: str
    after: str


@dataclass
class Word:
    """A word of the dictionary.

    Args:
        text: Its commonest form.
        stem: The id of its stem, or -1 if it has none.
        count: How often the captions use the stem.
        forms: Its other forms, commonest first.
        examples: Captions that use it.
    """

    text: str
    stem: int = -1
    count: int = 0
    forms: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)


class Concordance:
    """Looks stems up in their captions.

    Args:
        analysis: The language's stems.
        captions: Those that it was made from. A grounded language may have none.
    """

    def __init__(self, analysis: Analysis, captions: Captions) -> None:
        self.analysis = analysis
        self.captions = captions
        self._occurrences = occurrences_of(analysis)
        self._words: dict[int, Word] = {}
        self._forms: dict[int, list[str]] = defaultdict(list)
        for form in dict.fromkeys(plain(word) for word, _ in analysis.word_counts.most_common()):
            self._forms[analysis.find(form)].append(form)

    def rows(self, stem: int) -> np.ndarray:
        """The captions that use a stem.

        Args:
            stem: Its id.
        """
        start, end = self._occurrences.indptr[stem : stem + 2]
        return self._occurrences.indices[start : end if self.captions else start]

    def word(self, stem: int) -> Word:
        """A stem as a word.

        Args:
            stem: Its id.
        """
        if stem not in self._words:
            text = self.analysis.headwords[stem]
            count = int(self.analysis.counts[stem]) if self.captions else 0
            forms = [form for form in self._forms[stem] if form != text][:FORMS]
            self._words[stem] = Word(text, stem, count, forms, self._examples(stem))
        return self._words[stem]

    def listed_word(self, text: str) -> Word:
        """A word or phrase of the user's, with what the captions show of its stem.

        Args:
            text: As the user wrote it.
        """
        stem = self.analysis.find(text)
        if stem < 0:
            return Word(text)
        word = self.word(stem)
        return Word(text, stem, word.count, word.forms, word.examples)

    def _examples(self, stem: int) -> list[Example]:
        rows = self.rows(stem)
        order = np.argsort(abs(self.analysis.lengths[rows] - EXAMPLE_WORDS), kind="stable")
        texts = dict.fromkeys(self.captions.texts[row] for row in rows[order[: 10 * EXAMPLES]])
        whole_words = (found for text in texts if (found := self._find_word(stem, text)))
        examples = [_around(found.string, found) for found in islice(whole_words, EXAMPLES)]
        if examples:
            return examples
        # A word inside a compound, or in an unspaced script, is found by its letters.
        letters = regex.compile(regex.escape(self.analysis.stems[stem]), regex.IGNORECASE)
        return [_around(text, letters.search(text)) for text in islice(texts, EXAMPLES)]

    def _find_word(self, stem: int, text: str) -> regex.Match | None:
        return next((word for word in _WORD.finditer(text) if self.analysis.find(word[0]) == stem), None)


def _around(text: str, word: regex.Match | None) -> Example:
    start, end = word.span() if word else (0, 0)
    start += text.startswith(" ", start)
    before, after = text[:start], text[end:]
    if len(before) > CONTEXT_CHARACTERS:
        before = f"…{before[-CONTEXT_CHARACTERS:]}"
    if len(after) > CONTEXT_CHARACTERS:
        after = f"{after[:CONTEXT_CHARACTERS]}…"
    return Example(before, text[start:end], after)
