"""One reading of a sentence, whatever its case and keyboard: its words as the corpus spells them, and its spans."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

import regex

from .alphabet import Alphabet
from .casing import capitalise, lower_case
from .cleaning import clean_text
from .scripts import SPACED_LETTER, UNSPACED
from .spans import Kind, Part, Span, find_spans
from .words import WORD_PATTERN

LEARNED_COUNT = 5  # A model has not learned a piece that it met less often.
COMMON_COUNT = 30
LONG_STEM = 4  # letters
NOUN_CAPITALS = 0.15  # From this share of capitalised words on, capitals are part of the spelling, as in German.
LONGEST_PIECE = 40
CACHED_CHUNKS = 100_000

_WORD = regex.compile(f"<mask>|{WORD_PATTERN}")
_UNSPACED_START = regex.compile(f"[{UNSPACED}]")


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


class Reading:
    """Reads text as a corpus would have written it.

    Args:
        counts: How often the corpus has each word, or each piece of the vocabulary, with the space before it.
        language: The corpus's language.
        characters: All that the model can read. By default, anything.
        capital_first: Whether the vocabulary has capitals at the start of sentences, as that of format 1 does.
    """

    def __init__(
        self,
        counts: Mapping[str, float],
        language: str | None = None,
        characters: Iterable[str] | None = None,
        capital_first: bool = False,
    ) -> None:
        self.counts = counts
        self.language = language
        self.characters = None if characters is None else set(characters)
        self.capital_first = capital_first
        self.alphabet = Alphabet(counts, language)
        self._read_chunk = lru_cache(CACHED_CHUNKS)(self._words_of)

    @classmethod
    def of_corpus(cls, texts: Iterable[str], language: str | None = None) -> "Reading":
        """Learn a reading from captions.

        Args:
            texts: The captions, cleaned.
            language: Their language's code.
        """
        chunks: Counter[str] = Counter()
        capitals_anyway: Counter[str] = Counter()  # These say nothing of a word's usual case.
        for text in texts:
            first, *rest = text.split(" ")
            capitals_anyway[first] += 1
            is_heading = text[:1].isupper() and (text.isupper() or text.istitle())
            (capitals_anyway if is_heading else chunks).update(rest)
        counts: Counter = Counter()
        for chunk, count in chunks.items():
            for word in _WORD.findall(f" {chunk}"):
                counts[word] += count
        for chunk, count in capitals_anyway.items():
            for word in _WORD.findall(f" {lower_case(chunk, language)}"):
                counts[word] += count / 10 if chunk.lower() != chunk.upper() else count
        return cls(counts, language)

    def read(
        self,
        text: str,
        find_terms: Callable[[str], list[Part]] | None = None,
        spell_name: Callable[[str], str] | None = None,
    ) -> Sentence:
        """Read one sentence.

        Args:
            text: As it was typed.
            find_terms: Cuts text at a glossary's terms.
            spell_name: Gives the form in which a name is carried. Without it, only words with unseen letters are.
        """
        items: list = self._items(find_spans(self.alphabet.plain_forms(clean_text(text)), find_terms))
        places = [place for place, item in enumerate(items) if isinstance(item, Word) and item.stem]
        words: list = [items[place] for place in places]
        opens = bool(words) and all(map(_is_mark, items[: places[0]]))  # with a word, and not with a slot
        sentence = Sentence(items, _case_of(words, opens), [])
        if self._spells_with_capitals and sentence.case is Case.SENTENCE:
            for place in places[1:]:
                items[place] = self._as_typed(items[place])
        if not all(word.is_known for word in words):
            self._carry_names(sentence, places, spell_name)
        if self.capital_first and opens and items[places[0]] is words[0]:
            items[places[0]] = self._with_capital(words[0])
        return sentence

    def stems(self, text: str) -> list[str]:
        """The piece that stands for each word of a text.

        Args:
            text: As typed.
        """
        return [item.stem for item in self._items([clean_text(text)]) if isinstance(item, Word)]

    def knows(self, word: str) -> bool:
        """Whether the model has learned a word.

        Args:
            word: As typed.
        """
        return all(part.is_known for part in self._read_chunk(f" {word}") if isinstance(part, Word))

    def _items(self, parts: list[Part]) -> list[Word | Span]:
        items: list[Word | Span] = []
        for part in parts:
            if isinstance(part, Span):
                items.append(part)
                continue
            first, *chunks = part.split(" ")
            if first:
                starts_word = all(map(_is_mark, items)) or (_is_mark(items[-1]) and SPACED_LETTER.match(first))
                items += self._read_chunk(f" {first}" if starts_word else first)
            for chunk in filter(None, chunks):
                items += self._read_chunk(f" {chunk}")
        return items

    def _words_of(self, chunk: str) -> tuple[Word | Span, ...]:
        """The words of some text that has a space at most at its start."""
        items: list[Word | Span] = []
        typed = chunk.lstrip()
        space, folded = chunk.removesuffix(typed), self.alphabet.fold(typed)
        words = _WORD.findall(space + folded) if folded else []
        originals = _WORD.findall(chunk)
        for word, original in zip(words, originals if len(originals) == len(words) else words, strict=True):
            if _UNSPACED_START.match(word):
                items += self._segment(word)
            elif word.lstrip()[:1].isalpha():
                items.append(self._word(original.strip(), word))
            elif word == "<mask>" or self._can_read(word):
                items.append(Word(original.strip(), word))
            else:
                items.append(Span(Kind.LOOSE, original.strip()))
        return tuple(items)

    def _word(self, typed: str, word: str) -> Word:
        """The word in the case that the corpus usually gives it, or the longest beginning of it."""
        small = lower_case(f" {word.lstrip()}", self.language)
        sizes = self._beginnings(small)
        usual = self._usual_case[small[: sizes[0]]] if sizes else " "
        if len(usual) <= LONG_STEM and len(usual) < len(small) and not self._spells_with_capitals:
            usual = small[: len(usual)]  # So short a beginning says nothing of the word's case.
        text = usual + small[len(usual) :]
        is_foreign = not self._can_read(text)
        is_known = not is_foreign and all(self._is_learned(f" {part}") for part in small[1:].split("-"))
        if not word.startswith(" "):
            text = small[1:] if self._can_read(small) else text[1:]
        return Word(typed, text, usual, is_known, is_foreign)

    def _segment(self, run: str) -> Iterable[Word]:
        """The longest pieces of a script that is written without spaces."""
        while run:
            sizes = range(min(len(run), LONGEST_PIECE), 1, -1)
            piece = next((run[:size] for size in sizes if run[:size] in self.counts), run[0])
            if not self._can_read(piece):
                piece = "".join(takewhile(lambda character: not self._can_read(character), run))
            yield Word(piece, piece, piece, self.counts.get(piece, 0) >= LEARNED_COUNT, not self._can_read(piece))
            run = run[len(piece) :]

    def _beginnings(self, small: str) -> list[int]:
        """The lengths of the pieces that a word may start with, the longest first."""
        return [size for size in range(min(len(small), LONGEST_PIECE), 1, -1) if small[:size] in self._usual_case]

    def _is_learned(self, small: str) -> bool:
        """Whether it is a piece that was met often enough, or a real stem with an ending."""
        for size in self._beginnings(small):
            count = self.counts[self._usual_case[small[:size]]]
            ending, letters = small[size:], size - 1
            is_stem = letters >= LONG_STEM or (letters >= LONG_STEM - 1 and count >= COMMON_COUNT)
            is_ending = self.counts.get(ending, 0) >= LEARNED_COUNT or letters >= max(LONG_STEM, len(ending))
            if count >= LEARNED_COUNT and (not ending or (is_stem and is_ending)):
                return True
        return False

    @cached_property
    def _usual_case(self) -> dict[str, str]:
        """For each piece that starts a word, from its small letters to its usual ones."""
        doubt = 20 if self.capital_first else 1  # There, most capitals are only the start of a sentence.
        usual: dict[str, tuple[float, str]] = {}
        for piece, count in self.counts.items():
            if piece.startswith(" "):
                small = piece if piece.islower() else lower_case(piece, self.language)
                if len(small) == len(piece):
                    usual[small] = max(usual.get(small, (0, "")), (count if piece == small else count / doubt, piece))
        return {small: piece for small, (_, piece) in usual.items()}

    def _can_read(self, text: str) -> bool:
        return self.characters is None or self.characters.issuperset(text)

    @cached_property
    def _spells_with_capitals(self) -> bool:
        capitalised = sum(count for piece, count in self.counts.items() if piece[0] == " " and piece[1:2].isupper())
        return capitalised > NOUN_CAPITALS * sum(self.counts.values())

    def _as_typed(self, word: Word) -> Word:
        """In the typed case, unless the corpus has the word only in another."""
        if word.typed == word.text[1:] or not word.text.startswith(" "):
            return word
        text = " " + self.alphabet.fold(word.typed)
        if not self._can_read(text) or (word.text in self.counts and text not in self.counts):
            return word
        stem = text[: len(word.stem)]
        return word._replace(text=text, stem=stem if stem in self.counts else word.stem)

    def _with_capital(self, word: Word) -> Word:
        stem = " " + capitalise(word.stem[1:], self.language)
        if self.counts.get(stem, 0) < LEARNED_COUNT or not word.text.startswith(word.stem):
            return word
        return word._replace(text=stem + word.text[len(word.stem) :])

    def _carry_names(self, sentence: Sentence, places: list[int], spell_name: Callable[[str], str] | None) -> None:
        """Turn foreign words and unknown capitalised ones into spans, with the capitalised words beside them."""
        items: list = sentence.items
        shows_names = sentence.case not in (Case.TITLE, Case.UPPER)

        def is_name(place: int) -> bool:
            has_capital = items[place].typed[0].isupper() and (shows_names or place == places[0])
            return items[place].is_foreign or (has_capital and spell_name is not None and not items[place].is_known)

        def may_join(place: int) -> bool:
            return shows_names and place != places[0] and _has_unusual_capital(items[place])

        runs: list[list[int]] = []
        for place in (place for place in places if is_name(place) or may_join(place)):
            if runs and runs[-1][-1] == place - 1:
                runs[-1].append(place)
            else:
                runs.append([place])
        for run in reversed([run for run in runs if any(map(is_name, run))]):
            words = items[run[0] : run[-1] + 1]
            name = "".join(" " * word.text.startswith(" ") + word.typed for word in words).strip()
            is_foreign = any(word.is_foreign for word in words)
            sentence.names[:0] = [word for word in words if not word.is_known]
            items[run[0] : run[-1] + 1] = [Span(Kind.WORD, spell_name(name) if spell_name and not is_foreign else name)]


def _has_unusual_capital(word: Word) -> bool:
    return word.typed[0].isupper() and word.text.islower()


def _is_mark(item: Word | Span) -> bool:
    return isinstance(item, Span) and item.is_mark


def _case_of(words: list[Word], opens: bool) -> Case:
    typed = [word.typed for word in words]
    letters = "".join(typed)
    if letters.isupper() and len(letters) > 1 and sum(map(str.isupper, typed)) > len(typed) / 2:
        return Case.UPPER
    if opens and letters[0].islower():
        return Case.LOWER if capitalise(letters[0]) != letters[0] else Case.SENTENCE  # Georgian has no first capital.
    if letters[1:] == letters[1:].lower():
        return Case.SENTENCE
    usually_small = [word for word in words[1:] if word.is_known and word.text.islower()]
    capitals = sum(map(_has_unusual_capital, usually_small))
    return Case.TITLE if capitals >= max(2, 0.6 * len(usually_small)) else Case.SENTENCE
