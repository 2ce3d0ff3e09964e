"""One reading of a sentence, whatever its case and keyboard: its words as the corpus spells them, and its spans."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import regex

from .alphabet import Alphabet
from .casing import capitalise, lower_case, plain
from .cleaning import clean_text
from .items import Case, Sentence, Word
from .names import carry_names
from .phrases import Phrases
from .scripts import SPACED_LETTER
from .spans import Kind, Part, Span, find_spans
from .vocabulary import COMMON_COUNT, Vocabulary
from .words import UNSPACED, WORD_PATTERN

CACHED_CHUNKS = 100_000

_WORD = regex.compile(f" ?<mask>|{WORD_PATTERN}")
_HYPHEN_BEFORE_WORD = regex.compile(r"^-(?=\p{L})")  # After a number, as in "3-year-old", it is like a space.
_UNSPACED_START = regex.compile(f"[{UNSPACED}]")


class Reading:
    """Reads text as a corpus would have written it.

    Args:
        counts: How often the corpus has each word, or each piece of the vocabulary, with the space before it.
        language: The corpus's language.
        characters: All that the model can read. By default, anything.
        capital_first: Whether the vocabulary has capitals at the start of sentences, as that of format 1 does.
        synonyms: For words that the model has not learned, in small letters, one that it has.
        terms: For pieces that a lesson could not train into the model, the translation that is carried through.
    """

    def __init__(
        self,
        counts: Mapping[str, float],
        language: str | None = None,
        characters: Iterable[str] | None = None,
        capital_first: bool = False,
        synonyms: Mapping[str, str] | None = None,
        terms: Mapping[str, str] | None = None,
    ) -> None:
        self.counts = counts
        self.language = language
        self.synonyms = synonyms or {}
        self.terms = terms or {}
        self.alphabet = Alphabet(counts, language)
        self.vocabulary = Vocabulary(self.alphabet, characters, capital_first)
        self.phrases = Phrases(counts)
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
        counts: defaultdict[str, float] = defaultdict(float)
        for chunk, count in chunks.items():
            for word in _WORD.findall(f" {chunk}"):
                counts[word] += count
        for chunk, count in capitals_anyway.items():
            for word in _WORD.findall(f" {lower_case(chunk, language)}"):
                counts[word] += count / 10 if chunk.lower() != chunk.upper() else count
        return cls(dict(counts), language)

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
        if self.vocabulary.spells_with_capitals and sentence.case is Case.SENTENCE:
            for place in places[1:]:
                items[place] = self.vocabulary.as_typed(items[place])
        if not all(word.is_known for word in words):
            carry_names(sentence, places, spell_name)
        if self.vocabulary.capital_first and opens and items[places[0]] is words[0]:
            items[places[0]] = self.vocabulary.with_capital(words[0])
        return sentence

    def read_source(
        self, text: str, find_terms: Callable[[str], list[Part]] | None, spell_name: Callable[[str], str]
    ) -> Sentence:
        """Read a sentence that is to be translated. A word that is read as its synonym still counts as unknown.

        Args:
            text, find_terms, spell_name: As for `read`.
        """
        sentence = self.read(text, find_terms, spell_name)
        for place, item in enumerate(sentence.items):
            if not isinstance(item, Word):
                continue
            if translation := self._term(item):
                sentence.items[place] = Span(Kind.WORD, translation)
            elif not item.is_known and (synonym := self.synonyms.get(plain(item.text))):
                sentence.items[place] = self.vocabulary.word(item.typed, f" {synonym}")._replace(is_known=False)
        return sentence

    def stems(self, text: str) -> list[str]:
        """The piece that stands for each word of a text.

        Args:
            text: As typed.
        """
        return [item.stem for item in self._items([clean_text(text)]) if isinstance(item, Word)]

    def words(self, text: str) -> list[Word]:
        """The words of a text, each as the corpus usually writes it inside a sentence.

        Args:
            text: As typed.
        """
        items = self._items(find_spans(self.alphabet.plain_forms(clean_text(text)), None))
        return [item for item in items if isinstance(item, Word) and item.stem]

    def knows(self, word: str) -> bool:
        """Whether the model has learned a word.

        Args:
            word: As typed.
        """
        return all(part.is_known for part in self._read_chunk(f" {word}") if isinstance(part, Word))

    def _term(self, word: Word) -> str | None:
        """The translation of a term, alone or with a common ending."""
        if word.stem not in self.terms:
            return None
        ending = word.text.lstrip()[len(word.stem.lstrip()) :]
        return self.terms[word.stem] if not ending or self.counts.get(ending, 0) >= COMMON_COUNT else None

    def _items(self, parts: list[Part]) -> list[Word | Span]:
        items: list[Word | Span] = []
        for part in parts:
            if isinstance(part, Span):
                items.append(part)
                continue
            if items and isinstance(items[-1], Span) and items[-1].kind is Kind.NUMBER:
                part = _HYPHEN_BEFORE_WORD.sub(" ", part)
            first, *chunks = part.split(" ")
            if first:
                starts_word = all(map(_is_mark, items)) or (_is_mark(items[-1]) and SPACED_LETTER.match(first))
                items += self._read_chunk(f" {first}" if starts_word else first)
            for chunk in filter(None, chunks):
                items += self._read_chunk(f" {chunk}")
        return self.phrases.join(items)

    def _words_of(self, chunk: str) -> tuple[Word | Span, ...]:
        """The words of some text that has a space at most at its start."""
        items: list[Word | Span] = []
        typed = chunk.lstrip()
        space = chunk.removesuffix(typed)
        folded = self.alphabet.fold(typed)
        words = _WORD.findall(space + folded) if folded else []
        originals = _WORD.findall(chunk)
        for word, original in zip(words, originals if len(originals) == len(words) else words, strict=True):
            if _UNSPACED_START.match(word):
                items += self.vocabulary.segment(word)
            elif word.lstrip()[:1].isalpha():
                follows_mark = bool(items) and _is_mark(items[-1])
                items.append(self.vocabulary.word(original.strip(), f" {word}" if follows_mark else word))
            elif word.lstrip() == "<mask>" or self.vocabulary.can_read(word):
                items.append(Word(original.strip(), word))
            else:
                items.append(Span(Kind.LOOSE, original.strip()))
        return tuple(items)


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
    capitals = sum(word.has_unusual_capital for word in usually_small)
    return Case.TITLE if capitals >= max(2, 0.6 * len(usually_small)) else Case.SENTENCE
