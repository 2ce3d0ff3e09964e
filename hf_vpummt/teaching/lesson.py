"""What a model is to be taught: the rows of a user's files, sorted into words, sentences and what cannot be used."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import regex

from ..data.readers.encodings import Encoding, encoding_of
from ..data.readers.word_list import read_records, read_word_sheet
from ..data.reading import CorpusReader, Parallel, Sources
from ..errors import InputError
from ..text.phrases import LONGEST_PHRASE
from ..text.reading import Reading
from ..text.scripts import script_name, script_of
from ..text.vocabulary import LONGEST_PIECE
from ..text.words import UNSPACED, WORD_PATTERN
from ..tokenization_vpummt import VPUMMTTokenizer

MOST_ENTRIES = 5000
MOST_SENTENCES = 5000
ENOUGH_SENTENCES = 50  # Fewer would be learned by heart, so they only teach their words.
LEAST_SCRIPT_SHARE = 0.01  # of a language's letters
LONGEST_SENTENCE = 60  # words
MOST_LENGTH_RATIO = 4

_BETWEEN_SENSES = regex.compile(r"[;；؛,，،、/]")  # Commas too, since only short rows are parted.
_NOTE = regex.compile(r"\([^()]*\)|（[^（）]*）|\[[^\[\]]*\]")
_OUTER_MARKS = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")
_FULL_STOP = regex.compile(r"\p{STerm}\W*$")
_WORD = regex.compile(WORD_PATTERN)
_ROUGH_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|(?:(?![{UNSPACED}])[\w'’-])+")


class CorpusTooLarge(InputError):
    """There are enough translations to train on, and too many for a lesson."""


class Row(NamedTuple):
    """A word, phrase or sentence with its translation.

    Args:
        texts: One for each of the model's languages, or a caption alone.
        place: Its file and line.
    """

    texts: tuple[str, ...]
    place: str


class Lesson:
    """Reads the files. A row counts as an entry or a sentence by its length, whichever option named its sheet.

    Args:
        tokenizer: The model's.
        parallel: Translations, as the trainer takes them.
        word_list: A file of words and their translations.
        mono: New captions, by language.
        encoding: That of the text files, or one for each language.

    Attributes:
        entries: Words and phrases, one row for each sense.
        sentences: Translated sentences.
        captions: For each language, untranslated ones.
        unusable: Rows that teach nothing, each with the reason.
    """

    def __init__(
        self,
        tokenizer: VPUMMTTokenizer,
        parallel: Parallel | None = None,
        word_list: str | Path | None = None,
        mono: Sources | None = None,
        encoding: Encoding = "utf-8",
    ) -> None:
        self.languages = tokenizer.languages
        self._readings = tokenizer.readings
        self.entries: list[Row] = []
        self.sentences: list[Row] = []
        self.unusable: list[tuple[Row, str]] = []
        for code in mono or {}:
            if code not in self.languages:
                raise InputError(f"--mono {code}: the model's languages are {' and '.join(self.languages)}")
        self.reader = reader = CorpusReader([{code: [] for code in self.languages}], encoding)
        rows = _parallel_rows(reader, parallel)
        if word_list:
            rows += self._listed_rows(word_list, encoding_of(encoding))
        for row in rows:
            self._sort(row)
        self.captions = [self._usable_captions(mono or {}, lang) for lang in range(len(self.languages))]
        self._check()

    def _check(self) -> None:
        """Refuse a lesson with nothing in it, or with more than can be learned in minutes."""
        if len(self.sentences) > MOST_SENTENCES:
            raise CorpusTooLarge(f"{len(self.sentences):,} translations are a corpus; train on them as --parallel")
        if len(self.entries) > MOST_ENTRIES:
            raise InputError(
                f"there are {len(self.entries):,} entries, and a lesson takes {MOST_ENTRIES:,}; "
                "split the list, and teach one part after another"
            )
        if self.entries or self.sentences or any(self.captions):
            return
        if self.unusable:
            row, reason = self.unusable[0]
            raise InputError(f"no row can be taught. {row.place}: {reason}")
        raise InputError("there is nothing to teach; give a filled sheet as --parallel or --word-list, or --mono")

    def fingerprint(self) -> str:
        """Changes with anything that is taught."""
        texts = [row.texts for row in self.entries + self.sentences]
        return hashlib.sha256(repr([texts, self.captions]).encode()).hexdigest()

    def _listed_rows(self, path: str | Path, encoding: str) -> list[Row]:
        sheet = read_word_sheet(path, encoding, self.languages)
        pairs = sheet.pairs(self.languages, split_senses=False)
        if not sheet.names(self.languages):
            pairs = self._readings.in_order(pairs)
        lines: dict[str, set[int]] = {}
        for line, cells in read_records(path, encoding, self.languages):
            for cell in cells:
                lines.setdefault(cell, set()).add(line)
        unit = "row" if Path(path).suffix.lower() == ".xlsx" else "line"
        rows = []
        for pair in pairs:
            first, second = (lines.get(text, set()) for text in pair)
            rows.append(Row(pair, f"{path}, {unit} {min(first & second or first | second)}"))
        return rows

    def _usable_captions(self, mono: Sources, lang: int) -> list[str]:
        code, reading = self.languages[lang], self._readings.all[lang]
        texts = [text for text, _ in self.reader.mono(mono, code)]
        faults = {text: fault for text in texts if (fault := _fault_of_caption(text, reading, code))}
        for text, places in self.reader.origins.places(code, faults).items():
            self.unusable.append((Row((text,), places[0]), faults[text]))
        return [text for text in texts if text not in faults]

    def _sort(self, row: Row) -> None:
        senses = [list(_senses(text)) for text in row.texts]
        is_short = [all(_size(sense) <= LONGEST_PHRASE for sense in own) for own in senses]
        has_stop = any(_FULL_STOP.search(text) for text in row.texts)
        are_both_long = all(sum(map(_size, own)) > LONGEST_PHRASE for own in senses)
        is_sentence = min(map(_size, row.texts)) > 1 and (has_stop or are_both_long or not all(is_short))
        if is_sentence or not all(senses):
            self._add(row, self.sentences, _fault_of_sentence(row))
            return
        for texts in product(*senses):
            self._add(Row(texts, row.place), self.entries, _fault_of_entry(texts))

    def _add(self, row: Row, rows: list[Row], fault: str | None) -> None:
        scripts = filter(None, map(_fault_of_script, row.texts, self._readings.all, self.languages))
        if fault := fault or next(scripts, None):
            self.unusable.append((row, fault))
        else:
            rows.append(row)


def _parallel_rows(reader: CorpusReader, parallel: Parallel | None) -> list[Row]:
    pairs = [(pair.first, pair.second) for pair in reader.parallel(parallel)]
    firsts = reader.origins.places(reader.languages[0], {first for first, _ in pairs})
    seconds = reader.origins.places(reader.languages[1], {second for _, second in pairs})
    rows = []
    for first, second in pairs:
        shared = [place for place in firsts[first] if place in seconds[second]]
        rows.append(Row((first, second), (shared or firsts[first])[0]))
    return rows


def _senses(cell: str) -> Iterator[str]:
    """Without notes in brackets."""
    for sense in _BETWEEN_SENSES.split(_NOTE.sub(" ", cell)):
        if sense := " ".join(_OUTER_MARKS.sub("", sense).split()):
            yield sense


def _size(text: str) -> int:
    """About how many words a text has, in any script."""
    return len(_ROUGH_WORD.findall(text))


def _fault_of_sentence(row: Row) -> str | None:
    shorter, longer = sorted(map(_size, row.texts))
    if not all(any(map(str.isalpha, _NOTE.sub("", text))) for text in row.texts):
        return "one side has no word"
    if row.texts[0] == row.texts[1]:
        return "both sides are the same"
    if longer > LONGEST_SENTENCE:
        return f"it has more than {LONGEST_SENTENCE} words; give one sentence a row"
    if longer > MOST_LENGTH_RATIO * shorter:
        return "one side is several times as long as the other"
    return None


def _fault_of_caption(text: str, reading: Reading, code: str) -> str | None:
    if _size(text) > LONGEST_SENTENCE:
        return f"it has more than {LONGEST_SENTENCE} words; give one sentence a row"
    return _fault_of_script(text, reading, code) if any(map(str.isalpha, text)) else "it has no word"


def _fault_of_entry(texts: Sequence[str]) -> str | None:
    for text in texts:
        if _size(text) > LONGEST_PHRASE or len(text) >= LONGEST_PIECE:
            return f"`{text}` is too long for a phrase; give a translation, not an explanation"
        if not all(word.lstrip()[:1].isalpha() for word in _WORD.findall(f" {text}") if word != " "):
            return f"`{text}` has digits or signs; give such a term to `translate --glossary`"
    return None


def _fault_of_script(text: str, reading: Reading, code: str) -> str | None:
    letters = list(filter(str.isalpha, text))
    scripts = reading.alphabet.scripts
    if any(scripts[script_of(letter)] >= LEAST_SCRIPT_SHARE * scripts.total() for letter in letters):
        return None
    return f"the {code} text is in {script_name(letters[0])} script, which the model's {code} is not; check its code"
