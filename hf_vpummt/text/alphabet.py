"""Fold each character to the look-alike that a corpus uses, by Unicode's data and the corpus's own counts."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import icu
import regex

from .casing import lower_case, upper_case
from .scripts import COMMON, script_of
from .words import UNSPACED

STRAY_RATIO = 20  # A character is a slip if a look-alike is this many times as common.
LEAST_JOINER_SHARE = 1e-3  # of all characters, for a language to write with it
BEAMS = 4

_JOINER = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Joining_Type=C}]")
_HAS_NO_LOOKALIKE = regex.compile(rf"[{UNSPACED}\s\d]")
_MARK_OF_A_SCRIPT = regex.compile(r"(?!INVERTED)\w+ (COMMA|SEMICOLON|FULL STOP|QUESTION MARK)")  # in Unicode's names
_FULL_WIDTH_OR_DIGIT = regex.compile(r"[[\d…\uff01-\uff5e\U0001d400-\U0001d7cb]--[0-9]]", regex.VERSION1)


class Alphabet:
    """The characters that a corpus writes with.

    Args:
        counts: How often it has each word or piece of a word, with the space before it.
        language: Its language's code, whose standard letters are preferred.
    """

    def __init__(self, counts: Mapping[str, float], language: str | None) -> None:
        self.counts = counts
        self.language = language
        self.characters: Counter[str] = self._count_runs(1)
        self.scripts: Counter[str] = Counter()  # of its letters
        lookalikes = defaultdict(list)
        for character, count in self.characters.items():
            lookalikes[_shape(character), _script(character)].append(character)
            if character.isalpha():
                self.scripts[script_of(character)] += count
        standard = _standard_letters(language) if language else ""
        self.usual = {key: self._without_strays(group, standard) for key, group in lookalikes.items()}

    def plain_forms(self, text: str) -> str:
        """The text with ASCII digits, and without the full-width and mathematical forms that the corpus lacks.

        Args:
            text: Any text.
        """
        return text if text.isascii() else _FULL_WIDTH_OR_DIGIT.sub(lambda found: self._plain_form(found[0]), text)

    def fold(self, chunk: str) -> str:
        """The spelling that the corpus would have, in the same case.

        Args:
            chunk: Text without spaces.
        """
        if self._settled.issuperset(chunk):
            return chunk
        chunk = "".join(character for character in chunk if not self._is_stray_sign(character))
        script = self._script_for(chunk)
        choices = [self._lookalikes(character, script) or [character] for character in chunk]
        if all(len(options) == 1 for options in choices):
            return "".join(options[0] for options in choices)
        spellings = [(0.0, " ")]
        for options in choices:
            longer = [(score + self._fit(start, new), start + new) for score, start in spellings for new in options]
            spellings = sorted(longer, reverse=True)[:BEAMS]
        return spellings[0][1][1:]

    def has_script_of(self, letter: str) -> bool:
        """Whether the corpus has any letter of a letter's script.

        Args:
            letter: Any.
        """
        return self.scripts[script_of(letter)] > 0

    def transliterate(self, name: str) -> str:
        """The name in the corpus's letters. It stays as it is if the corpus has its script or Unicode no clean way.

        Args:
            name: A word in any script.
        """
        if not self.scripts or all(map(self.has_script_of, filter(str.isalpha, name))):
            return name
        ((script, _),) = self.scripts.most_common(1)
        for rules in f"Any-{script}", f"Any-{script}; Latin-ASCII":
            spelt = _transliterate(rules, name)
            if all(character in self.characters or character in " -'" for character in lower_case(spelt)):
                return spelt
        return name

    def _without_strays(self, lookalikes: list[str], standard: str) -> list[str]:
        weights = {each: self.characters[each] * (STRAY_RATIO if each in standard else 1) for each in lookalikes}
        commonest = max(weights, key=weights.__getitem__)
        if _shape(commonest) == "'":  # Corpora mix their apostrophes freely.
            return [commonest]
        trusted = standard if commonest in standard else ""
        return [each for each in lookalikes if each in trusted or STRAY_RATIO * weights[each] > weights[commonest]]

    def _plain_form(self, character: str) -> str:
        if character.isdecimal():
            return str(int(character))
        plain = unicodedata.normalize("NFKC", character)
        if len(plain) > 1 and self._lookalikes(plain[0], None) != [plain[0]]:  # an ellipsis, where stops are not dots
            return character
        is_usual = character in self.characters and not character.isalpha()
        return character if is_usual else plain

    def _is_stray_sign(self, character: str) -> bool:
        if _JOINER.match(character):
            return self.characters[character] < LEAST_JOINER_SHARE * self.characters.total()
        is_vowel_sign = unicodedata.category(character) == "Mn" and script_of(character) == "Zinh"
        return is_vowel_sign and character not in self.characters

    def _script_for(self, chunk: str) -> str | None:
        """The corpus's script in which every letter has a look-alike, if the letters are not all in one already."""
        letters = [character for character in chunk if character.isalpha() and _script(character) != COMMON]
        own = Counter(map(script_of, letters))
        if len(own) == 1 and own.keys() <= self.scripts.keys():
            return None
        for script in sorted(self.scripts, key=lambda script: (own[script], self.scripts[script]), reverse=True):
            if all(self._lookalikes(letter, script) for letter in letters):
                return script
        return None

    def _lookalikes(self, character: str, script: str | None) -> list[str]:
        """The usual characters of the same shape, or the character alone if it is one."""
        own_script = _script(character)
        small = lower_case(character, self.language)
        if script in (None, own_script) or own_script == COMMON:
            usual = self.usual.get((_shape(small), own_script), [])
            if small in usual:
                return [character]
            return usual if small == character else [upper_case(each, self.language) for each in usual]
        # Only alphabets with capitals share their shapes. To Unicode, even an alef is like an l.
        letters = [each for each in self.characters if each.islower() and script_of(each) == script]
        if character.isupper():
            letters = [upper_case(each, self.language) for each in letters]
        return [each for each in letters if _shape(each) == _shape(character) and character.swapcase() != character]

    def _fit(self, start: str, new: str) -> float:
        """The log-probability of the next character, from the two before it."""
        run = lower_case(start[-2:] + new, self.language)
        shares = [self._runs[run[-size:]] / (self._runs[run[-size:-1]] + 1) for size in (3, 2)]
        return math.log(0.8 * shares[0] + 0.2 * shares[1] + 1e-5)

    @cached_property
    def _settled(self) -> set[str]:
        """Text of only these needs no folding: the usual signs, and the usual letters of the main script."""
        scripts = {COMMON, *(script for script, _ in self.scripts.most_common(1))}
        usual = "".join("".join(group) for (_, script), group in self.usual.items() if script in scripts)
        return {each for each in usual + upper_case(usual, self.language) if self._is_settled(each)}

    def _is_settled(self, character: str) -> bool:
        return not self._is_stray_sign(character) and self._lookalikes(character, None) == [character]

    @cached_property
    def _runs(self) -> Counter[str]:
        return self.characters + self._count_runs(2) + self._count_runs(3)

    def _count_runs(self, size: int) -> Counter[str]:
        runs: Any = Counter()  # of fractions too
        for word, count in self.counts.items():
            word = word if word.islower() else lower_case(word, self.language)
            for start in range(len(word) - size + 1):
                runs[word[start : start + size]] += count
        return runs


def _script(character: str) -> str:
    """An apostrophe is one, even where Unicode calls it a letter."""
    return COMMON if _shape(character) == "'" else script_of(character)


@cache
def _shape(character: str) -> str:
    """What look-alikes share: a letter's skeleton (UTS 39), or a punctuation mark's ASCII form."""
    if _HAS_NO_LOOKALIKE.match(character):
        return character
    plain = unicodedata.normalize("NFKC", character) if character != "´" else character
    if unicodedata.category(plain[0])[0] == "P":
        named = _MARK_OF_A_SCRIPT.fullmatch(unicodedata.name(character, ""))
        return unicodedata.lookup(named[1]) if named else _transliterate("Latin-ASCII", plain)
    return _spoof_checker().getSkeleton(0, plain)


@cache
def _standard_letters(language: str) -> str:
    """The language's alphabet according to CLDR. For one that it lacks, ICU would give the machine's own."""
    locale = icu.Locale.createCanonical(language)
    if locale.getLanguage() not in icu.Locale.getAvailableLocales():
        return ""
    return "".join(letter for letter in icu.LocaleData(locale.getName()).getExemplarSet(0, 0) if len(letter) == 1)


def _transliterate(rules: str, text: str) -> str:
    transliterator = _transliterator(rules)
    return transliterator.transliterate(text) if transliterator else text


@cache
def _transliterator(rules: str) -> icu.Transliterator | None:
    try:
        return icu.Transliterator.createInstance(rules)
    except icu.ICUError:  # as for Han, into which nothing can be spelt
        return None


@cache
def _spoof_checker() -> icu.SpoofChecker:
    return icu.SpoofChecker()
