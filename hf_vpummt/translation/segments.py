"""The work on each sentence, in one direction: read it, search, check the words and write the translation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import regex
import torch
from torch import Tensor

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.similarity import WordVectors
from ..text.glossary import Glossary
from ..text.items import Case, Sentence, Word
from ..text.notation import without_contents
from ..text.scripts import SPACED_LETTER
from ..text.sentences import split_sentences, split_until
from ..text.spans import Kind, Span
from ..text.token_ids import EOS
from ..tokenization_vpummt import VPUMMTTokenizer
from ..vision.features import Picture
from .batches import Inference
from .honesty import Thresholds, WordCheck

LONGEST_SENTENCE = 64  # tokens
PRIOR_WEIGHT = 0.03  # of the logarithm of a word's count, beside its cosine

_TAIL = r"(?=(?:[^\w<]|<[^<>]*>){0,20}$)"  # marks and tags
_ENDING = regex.compile(rf"[?!؟？！]+{_TAIL}")
_PLACE_OF_STOP = regex.compile(rf"\p{{STerm}}+{_TAIL}|(?=(?:[\p{{Pe}}\p{{QMark}}]|</[^<>]*>){{0,20}}$)")


@dataclass
class Segment:
    """A sentence, or a part of a long one."""

    typed: str
    sentence: Sentence
    picture: Picture | None = None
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


class SegmentTranslator:
    """Translates segments from one language into another.

    Args:
        model: The translator.
        tokenizer: Its tokenizer.
        table: Its word vectors.
        direction: The indices of the two languages.
        glossary: The translation of each term that has a fixed one.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        tokenizer: VPUMMTTokenizer,
        table: WordVectors,
        direction: tuple[int, int],
        glossary: Mapping[str, str] | None = None,
    ) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.direction = direction
        self.source, self.target = (tokenizer.readings.all[language] for language in direction)
        self.glossary = Glossary(glossary, self.source) if glossary else None
        self.table = table
        self.check = WordCheck(self.table, tokenizer.readings.ids, self.source, direction[1])
        calibrated = model.config.doubt_thresholds
        self.thresholds = Thresholds(**calibrated[direction[0]]) if calibrated else Thresholds()
        self.longest = min(LONGEST_SENTENCE, model.config.max_position_embeddings // 2)

    def split(self, line: str, picture: Picture | None = None) -> Iterator[Segment]:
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
        rows = self.tokenizer.encode_sentences(segment.sentence for segment in segments)
        for segment, ids in zip(segments, rows, strict=True):
            segment.ids = ids

    def search(self, segments: Sequence[Segment], options: dict[str, Any]) -> None:
        """Fill in their `output`.

        Args:
            segments: Encoded ones.
            options: Keywords of `model.generate`.
        """
        sentences = [segment for segment in segments if not segment.is_one_word]
        if sentences:
            ids, pictures = [segment.ids for segment in sentences], [segment.picture for segment in sentences]
            outputs = Inference(self.model, ids, pictures, self.direction).generate(options)
            for segment, output in zip(sentences, outputs, strict=True):
                segment.output = output
        for segment in segments:
            if segment.is_one_word:
                segment.output = [self._look_up(segment.words[0]), EOS]

    def judge(self, segments: Sequence[Segment], confidence: bool) -> None:
        """Fill in their `supports`.

        Args:
            segments: Translated ones.
            confidence: Fill that in too. It takes a pass of the model in the other direction.
        """
        outputs = [without_contents(segment.output) for segment in segments]
        supports = self.check.supports([segment.words for segment in segments], outputs)
        for segment, values in zip(segments, supports, strict=True):
            segment.supports = values
        if confidence:
            sources = self.tokenizer.encode_sentences((segment.sentence for segment in segments), contents=False)
            outputs = [output[: self.model.config.max_position_embeddings] for output in outputs]
            way_back = Inference(self.model, outputs, [None] * len(outputs), self.direction[::-1])
            for segment, mean in zip(segments, way_back.log_likelihoods(sources), strict=True):
                segment.confidence = math.exp(mean)

    def missing(self, segment: Segment) -> list[Word]:
        """The words that the output does not render.

        Args:
            segment: A judged one.
        """
        pairs = zip(segment.words, segment.supports, strict=True)
        return [word for word, support in pairs if support < self.thresholds.support]

    def lost_share(self, segment: Segment) -> float:
        """The share of the source's information that is in missing or unknown words.

        Args:
            segment: A judged one.
        """
        lost = {*self.missing(segment), *segment.unknown}
        total = sum(map(self.check.information, {*segment.words, *lost})) if lost else 0.0
        return sum(map(self.check.information, lost)) / total if total else 0.0

    def is_doubtful(self, segment: Segment) -> bool:
        """Whether a reader should check the translation.

        Args:
            segment: A judged one.
        """
        if segment.is_other_language or segment.confidence < self.thresholds.confidence:
            return True
        missing = self.missing(segment)
        if not missing and not segment.unknown:
            return False
        has_lost_grammar = any(map(self.check.is_grammar, missing))
        is_foreign = any(word.is_foreign for word in segment.sentence.names)
        return has_lost_grammar or is_foreign or self.lost_share(segment) > self.thresholds.lost_share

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
            return self.tokenizer.write(self.tokenizer.encode_sentences([sentence])[0], self.target)
        is_small_word = segment.is_one_word and not segment.words[0].typed[0].isupper()
        text = self.tokenizer.write(segment.output, self.target, Case.LOWER if is_small_word else sentence.case)
        if segment.is_one_word:
            word = regex.compile(rf"(?<![<\w/]){regex.escape(segment.words[0].typed)}")
            return word.sub(lambda _: text, segment.typed, count=1) if word.search(segment.typed) else text
        if ending := _ENDING.search(segment.typed):
            marks = self.target.alphabet.fold(ending[0].translate(str.maketrans("؟？！", "??!")))
            return _PLACE_OF_STOP.sub(marks, text, count=1)
        return text

    def _read(self, text: str) -> Sentence:
        return self.source.read(text, self.glossary, self.target.alphabet.transliterate)

    def _segment(self, text: str, picture: Picture | None) -> Segment:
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
        return most < self.longest or len(self.tokenizer.encode_sentences([sentence], False)[0]) <= self.longest

    def _look_up(self, word: Word) -> int:
        """The nearest word of the other language. A search would make a caption of a single word."""
        vectors = self.table.vectors
        return int((vectors @ vectors[self.tokenizer.readings.ids.get(word.stem, 0)] + self._word_priors).argmax())

    @cached_property
    def _word_priors(self) -> Tensor:
        """For each token, a little for being common. One that starts no word of the target language is out."""
        priors = torch.full([len(self.table.vectors)], -torch.inf)
        belongs, ids = self.table.belongs[self.direction[1]].tolist(), self.tokenizer.readings.ids
        for piece, count in self.target.counts.items():
            if belongs[ids[piece]] and piece.strip()[:1].isalpha() and not SPACED_LETTER.match(piece):
                priors[ids[piece]] = PRIOR_WEIGHT * math.log1p(count)
        return priors


def _has_spans(sentence: Sentence, *kinds: Kind) -> bool:
    return any(isinstance(item, Span) and item.kind in kinds for item in sentence.items)
