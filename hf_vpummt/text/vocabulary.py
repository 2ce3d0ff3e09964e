"""What a corpus's counts say of a word: its usual case, its stem, and whether a model will have learned it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from .alphabet import Alphabet
from .casing import capitalise, lower_case
from .items import Word

LEARNED_COUNT = 5  # A model has not learned a piece that it met less often.
COMMON_COUNT = 30
LONG_STEM = 4  # letters
NOUN_CAPITALS = 0.15  # From this share of capitalised words on, capitals are part of the spelling.
LONGEST_PIECE = 40


class Vocabulary:
    """One language's words, or pieces of words.

    Args:
        alphabet: Holds their counts and their language.
        characters: All that the model can read. None is anything.
        capital_first: Whether the counts have capitals at the start of sentences, as those of format 1 do.
    """

    def __init__(self, alphabet: Alphabet, characters: Iterable[str] | None, capital_first: bool) -> None:
        self.alphabet = alphabet
        self.counts = alphabet.counts
        self.language = alphabet.language
        self.characters = None if characters is None else set(characters)
        self.capital_first = capital_first

    def word(self, typed: str, word: str) -> Word:
        """The word in the case that the corpus usually gives it, or the longest beginning of it.

        Args:
            typed: As the user wrote it.
            word: In the corpus's letters, with any space before it.
        """
        small = lower_case(f" {word.lstrip()}", self.language)
        sizes = self._beginnings(small)
        usual = self._usual_case[small[: sizes[0]]] if sizes else " "
        if len(usual) <= LONG_STEM and len(usual) < len(small) and not self.spells_with_capitals:
            usual = small[: len(usual)]  # So short a beginning says nothing of the word's case.
        text = usual + small[len(usual) :]
        is_foreign = not self.can_read(text)
        is_known = not is_foreign and all(self._is_learned(f" {part}") for part in small[1:].split("-"))
        if not word.startswith(" "):
            text = small[1:] if self.can_read(small) else text[1:]
        return Word(typed, text, usual, is_known, is_foreign)

    def segment(self, run: str) -> Iterable[Word]:
        """The longest pieces of a script that is written without spaces.

        Args:
            run: Characters of that script.
        """
        while run:
            sizes = range(min(len(run), LONGEST_PIECE), 1, -1)
            piece = next((run[:size] for size in sizes if run[:size] in self.counts), run[0])
            if not self.can_read(piece):
                piece = "".join(takewhile(lambda character: not self.can_read(character), run))
            yield Word(piece, piece, piece, self.counts.get(piece, 0) >= LEARNED_COUNT, not self.can_read(piece))
            run = run[len(piece) :]

    def _beginnings(self, small: str) -> list[int]:
        """The lengths of the pieces that a word may start with, the longest first."""
        return [size for size in range(min(len(small), LONGEST_PIECE), 1, -1) if small[:size] in self._usual_case]

    def _is_learned(self, small: str) -> bool:
        """Whether it is a piece that was met often enough, or a real stem with an ending."""
        for size in self._beginnings(small):
            count = self.counts[self._usual_case[small[:size]]]
            ending = small[size:]
            letters = size - 1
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

    def can_read(self, text: str) -> bool:
        """Whether the model has met every character.

        Args:
            text: Any text.
        """
        return self.characters is None or self.characters.issuperset(text)

    @cached_property
    def spells_with_capitals(self) -> bool:
        """Whether capitals tell words apart, as in German."""
        capitalised = sum(count for piece, count in self.counts.items() if piece[0] == " " and piece[1:2].isupper())
        return capitalised > NOUN_CAPITALS * sum(self.counts.values())

    def as_typed(self, word: Word) -> Word:
        """In the typed case, unless the corpus has the word only in another.

        Args:
            word: One inside a sentence.
        """
        if word.typed == word.text[1:] or not word.text.startswith(" "):
            return word
        text = " " + self.alphabet.fold(word.typed)
        if not self.can_read(text) or (word.text in self.counts and text not in self.counts):
            return word
        stem = text[: len(word.stem)]
        return word._replace(text=text, stem=stem if stem in self.counts else word.stem)

    def with_capital(self, word: Word) -> Word:
        """As at the start of a sentence, if the vocabulary has it so.

        Args:
            word: The first of a sentence.
        """
        stem = " " + capitalise(word.stem[1:], self.language)
        if self.counts.get(stem, 0) < LEARNED_COUNT or not word.text.startswith(word.stem):
            return word
        return word._replace(text=stem + word.text[len(word.stem) :])
