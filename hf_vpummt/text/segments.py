"""All that is done to a sentence before and after the model: cut it to size, read it and write its translation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import regex

from .codec import Codec
from .items import Case, Sentence, Word
from .sentences import split_sentences, split_until
from .spans import Kind, Part, Span

LONGEST_SENTENCE = 64  # tokens

_TAIL = r"(?=(?:[^\w<]|<[^<>]*>){0,20}$)"  # marks and tags
_ENDING = regex.compile(rf"[?!؟？！]+{_TAIL}")
_PLACE_OF_STOP = regex.compile(rf"\p{{STerm}}+{_TAIL}|(?=(?:[\p{{Pe}}\p{{QMark}}]|</[^<>]*>){{0,20}}$)")


@dataclass
class Segment:
    """A sentence, or a part of a long one."""

    typed: str
    sentence: Sentence
    picture: Any = None
    words: list[Word] = field(default_factory=list)  # that the model translates; with none, it is not asked
    ids: list[int] = field(default_factory=list)
    output: list[int] = field(default_factory=list)
    supports: list[float] = field(default_factory=list)  # for each word
    confidence: float = 1.0
    is_other_language: bool = False  # than the one that was named

    @property
    def unknown(self) -> list[Word]:
        """The words that the model never learned, whether it was given them or not."""
        return [*self.sentence.names, *(word for word in self.words if not word.is_known)]

    @property
    def is_one_word(self) -> bool:
        """Whether the model would see a single word, with no slot or mask."""
        if len(self.words) != 1:
            return False
        return "<mask>" not in self.typed and not _has_spans(self.sentence, Kind.NUMBER, Kind.WORD)


class Segmenter:
    """Makes segments of lines in one language, and writes their translations in another.

    Args:
        codec: The tokenizer's.
        direction: The indices of the two languages.
        positions: The most tokens that the model takes.
        glossary: Cuts text at the terms that have a fixed translation.
    """

    def __init__(
        self,
        codec: Codec,
        direction: tuple[int, int],
        positions: int,
        glossary: Callable[[str], list[Part]] | None = None,
    ) -> None:
        self.codec = codec
        self.direction = direction
        self.source, self.target = (codec.readings[language] for language in direction)
        self.glossary = glossary
        self.longest = min(LONGEST_SENTENCE, positions // 2)

    def split(self, line: str, picture: Any = None) -> Iterator[Segment]:
        """A line's segments.

        Args:
            line: As typed, with no line break.
            picture: The line's.
        """
        for text in split_sentences(" ".join(line.split()), self.source.language, self.source.knows):
            segment = self._segment(text, picture)
            if self._fits(segment.sentence):
                yield segment
            else:
                parts = split_until(lambda part: self._fits(self._read(part)), text)
                yield from (self._segment(part, picture) for part in parts)

    def encode(self, segments: Sequence[Segment]) -> None:
        """Fill in their `ids`.

        Args:
            segments: Those that have words.
        """
        rows = self.codec.encode_sentences(segment.sentence for segment in segments)
        for segment, ids in zip(segments, rows, strict=True):
            segment.ids = ids

    def write(self, segment: Segment) -> str:
        """The translation, in the case of the source and with its marks.

        Args:
            segment: A translated one, or one without words.
        """
        sentence = segment.sentence
        if not segment.words:
            is_foreign = any(word.is_foreign for word in sentence.names)
            if is_foreign or sentence.words or not _has_spans(sentence, Kind.WORD):
                return segment.typed
            return self.codec.write(self.codec.encode_sentences([sentence])[0], self.target)
        is_small_word = segment.is_one_word and not segment.words[0].typed[0].isupper()
        text = self.codec.write(segment.output, self.target, Case.LOWER if is_small_word else sentence.case)
        if segment.is_one_word:
            word = regex.compile(rf"(?<![<\w/]){regex.escape(segment.words[0].typed)}")
            return word.sub(lambda _: text, segment.typed, count=1) if word.search(segment.typed) else text
        if ending := _ENDING.search(segment.typed):
            marks = self.target.alphabet.fold(ending[0].translate(str.maketrans("؟？！", "??!")))
            return _PLACE_OF_STOP.sub(marks, text, count=1)
        return text

    def _read(self, text: str) -> Sentence:
        return self.source.read_source(text, self.glossary, self.target.alphabet.transliterate)

    def _segment(self, text: str, picture: Any) -> Segment:
        """Text that the model could only make something up for is passed through."""
        sentence = self._read(text)
        segment = Segment(text, sentence, picture, sentence.words)
        is_foreign = sum(word.is_foreign for word in sentence.names) > 2 * len(segment.words)
        if is_foreign or (segment.is_one_word and not segment.words[0].is_known):
            sentence.names += segment.words
            segment.words = []
        return segment

    def _fits(self, sentence: Sentence) -> bool:
        most = sum(1 if item.text in self.source.counts else len(item.text) + 1 for item in sentence.items)
        return most < self.longest or len(self.codec.encode_sentences([sentence], False)[0]) <= self.longest


def _has_spans(sentence: Sentence, *kinds: Kind) -> bool:
    return any(isinstance(item, Span) and item.kind in kinds for item in sentence.items)
