"""The work on each sentence, in one direction: search for its translation, and check the words."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..text.glossary import Glossary
from ..text.items import Word
from ..text.notation import without_contents
from ..text.scripts import SPACED_LETTER
from ..text.segments import Segment, Segmenter
from ..text.token_ids import EOS
from ..tokenization_vpummt import VPUMMTTokenizer
from .batches import Inference
from .honesty import Thresholds, WordCheck

SHORT_SENTENCE = 5  # words. One rare word may then be all that it says, or its negation.
PRIOR_WEIGHT = 0.03  # of the logarithm of a word's count, beside its cosine


class SegmentTranslator(Segmenter):
    """Translates segments from one language into another.

    Args:
        model: The translator.
        tokenizer: Its tokenizer.
        check: For this direction.
        direction: The indices of the two languages.
        glossary: The translation of each term that has a fixed one.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        tokenizer: VPUMMTTokenizer,
        check: WordCheck,
        direction: tuple[int, int],
        glossary: Mapping[str, str] | None = None,
    ) -> None:
        terms = Glossary(glossary, tokenizer.readings.all[direction[0]]) if glossary else None
        super().__init__(tokenizer.codec, direction, model.config.max_position_embeddings, terms)
        self.model = model
        self.tokenizer = tokenizer
        self.table = check.table
        self.check = check
        calibrated = model.config.doubt_thresholds
        self.thresholds = Thresholds(**calibrated[direction[0]]) if calibrated else Thresholds()

    def search(self, segments: Sequence[Segment], options: dict[str, Any]) -> None:
        """Fill in their `output`.

        Args:
            segments: Encoded ones.
            options: Keywords of `model.generate`.
        """
        sentences = [segment for segment in segments if not segment.is_one_word]
        if sentences:
            ids = [segment.ids for segment in sentences]
            pictures = [segment.picture for segment in sentences]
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
            sources = self.codec.encode_sentences((segment.sentence for segment in segments), contents=False)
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
        if len(segment.words) <= SHORT_SENTENCE and any(map(self.check.is_rare, missing)):
            return True
        has_lost_grammar = any(map(self.check.is_grammar, missing))
        is_foreign = any(word.is_foreign for word in segment.sentence.names)
        return has_lost_grammar or is_foreign or self.lost_share(segment) > self.thresholds.lost_share

    def _look_up(self, word: Word) -> int:
        """The nearest word of the other language. A search would make a caption of a single word."""
        vector = self.table.sources[self.tokenizer.readings.ids.get(word.stem, 0)]
        return int((self.table.vectors @ vector + self.word_priors).argmax())

    @cached_property
    def word_priors(self) -> Tensor:
        """For each token, a little for being common. One that starts no word of the target language is out."""
        priors = torch.full([len(self.table.vectors)], -torch.inf)
        belongs = self.table.belongs[self.direction[1]].tolist()
        ids = self.tokenizer.readings.ids
        for piece, count in self.target.counts.items():
            if belongs[ids[piece]] and piece.strip()[:1].isalpha() and not SPACED_LETTER.match(piece):
                priors[ids[piece]] = PRIOR_WEIGHT * math.log1p(count)
        return priors
