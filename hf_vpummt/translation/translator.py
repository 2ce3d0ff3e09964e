"""Translate any amount of text. The command, the pipeline, the page and evaluation all come here."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import regex
import torch

from ..data.batching import Sentences
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.quantization import uses_int8
from ..network.similarity import word_vectors
from ..processing_vpummt import VPUMMTProcessor
from ..runtime.workers import threads_for_jobs_only
from ..text.directions import Codes, direction_ids, other_language
from ..text.readings import Readings
from ..text.segments import Segment
from ..text.sentences import join_sentences
from .batches import Inference
from .honesty import WordCheck
from .loading import load_for_translating
from .picture_use import AttentionMap, attention_map
from .segments import SegmentTranslator
from .streaming import CHUNK_LINES, Request, in_chunks, read_requests

logger = logging.getLogger(__name__)

DETECTED_FROM = 200  # characters of a text

_LINE_BREAK = regex.compile(r"(\r\n|\r|\n)")

Direction = tuple[int, int]  # the indices of the source and target languages
Glossaries = Mapping[str, str] | Mapping[str, Mapping[str, str]]  # one for any text, or one for each source language


class Translation(NamedTuple):
    """A text in the other language, and how far to trust it."""

    text: str
    confidence: float | None = None  # from 0 to 1, if it was asked for
    is_doubtful: bool = False
    missing: Sequence[str] = ()  # the source's words that the text does not render
    unknown: Sequence[str] = ()  # the source's words that the model never learned
    unseen_script: str | None = None  # such as "Cyrillic", if the source has one that the model never saw

    @property
    def remarks(self) -> str:
        """What is missing, unknown or unseen, in one line for a reader."""
        missing = [word for word in self.missing if word not in self.unknown]
        remarks = [
            f"the model never saw {self.unseen_script} script" if self.unseen_script else "",
            f"missing: {', '.join(missing)}" if missing else "",
            f"unknown: {', '.join(self.unknown)}" if self.unknown else "",
        ]
        return "; ".join(filter(None, remarks))


class _Job(NamedTuple):
    """What holds for all texts of one call."""

    translator_for: Callable[[Direction], SegmentTranslator]
    confidence: bool
    check_languages: bool
    options: dict[str, Any]


class Translator:
    """Splits texts into sentences, batches those by length, and checks what comes out.

    Args:
        model: A trained model, on its device.
        processor: Its processor, whose backbone moves to that device.
    """

    def __init__(self, model: VPUMMTForConditionalGeneration, processor: VPUMMTProcessor) -> None:
        self.model = model.eval()
        self.processor = processor.to(model.device)
        self.tokenizer = processor.tokenizer
        self._checks: dict[Direction, WordCheck] = {}
        self._checked: tuple[float, Readings] | None = None  # the weights and the words that those are for

    @classmethod
    def from_pretrained(
        cls, path: str | Path, device: str | torch.device | None = None, dtype: Any = None
    ) -> "Translator":
        """Open a model.

        Args:
            path: The folder or Hub id of a model, or of a PEFT adapter for one.
            device: By default, the best that there is.
            dtype: A floating-point type or "int8". By default, the fastest on the device.
        """
        return cls(*load_for_translating(path, device, dtype))

    @property
    def precision(self) -> str:
        """What really runs: the name of a floating-point type, "int8" beside float32, or "int8 and bfloat16"."""
        floating = str(self.model.dtype).removeprefix("torch.")
        if not uses_int8(self.model):
            return floating
        return "int8" if self.model.dtype == torch.float else f"int8 and {floating}"

    def translate(
        self,
        texts: Iterable[str],
        src_lang: Codes = None,
        tgt_lang: Codes = None,
        images: Iterable[Any] | None = None,
        confidence: bool = False,
        chunk_lines: int | Iterable[int] = CHUNK_LINES,
        glossary: Glossaries | None = None,
        check_languages: bool = True,
        **generate_kwargs: Any,
    ) -> Iterator[Translation]:
        """One translation for each text, in order, blank for blank.

        Args:
            texts: A string, or any iterable of them. Line breaks inside a text are kept.
            src_lang, tgt_lang: A code, or one for each text. With neither, each text's own words decide.
            images: For each text, a picture as the processor takes it, or None.
            confidence: Also score how well each translation explains its source: the source's mean probability for
                a token, when translated back without the picture. A low one makes a text doubtful too.
            chunk_lines: How many texts are read at a time, or that number for each chunk in turn.
            glossary: The translation of each word or phrase that has a fixed one, or such a mapping under each
                source language's code.
            check_languages: Warn if a text is clearly not in the source language that was named.
            generate_kwargs: Options of `model.generate`.
        """
        texts = [texts] if isinstance(texts, str) else texts
        if isinstance(src_lang, str | None) and isinstance(tgt_lang, str | None):
            directions: Iterable[Direction | None] = repeat(self._named_directions(src_lang, tgt_lang, 1)[0])
        else:
            texts = list(texts)
            directions = self._named_directions(src_lang, tgt_lang, len(texts))
        options = {name: value for name, value in generate_kwargs.items() if value is not None}
        if options.get("num_return_sequences", 1) != 1 or options.get("return_dict_in_generate"):
            raise InputError("A line has one translation, as text. For more, call model.generate.")
        translator_for = cache(partial(self.one_way, glossary=glossary))
        job = _Job(translator_for, confidence, check_languages, options)
        chunks = in_chunks(read_requests(texts, images, directions), chunk_lines)
        return (found for chunk in chunks for found in self._translate_chunk(chunk, job))

    def languages_of(self, texts: Sequence[str]) -> list[str]:
        """The code of the language that each text would be translated from, if none were named.

        Args:
            texts: In either language.
        """
        return [self.model.config.languages[source] for source, _ in self._detect(texts)]

    def one_way(self, direction: Direction, glossary: Glossaries | None = None) -> SegmentTranslator:
        """What does the work on each sentence.

        Args:
            direction: The indices of the source and target languages.
            glossary: As for `translate`.
        """
        embeddings = self.model.encoder.embeddings
        checksum = float(embeddings.tokens.weight.detach().sum(dtype=torch.float))  # The model may have trained on.
        readings = self.tokenizer.readings
        if self._checked != (checksum, readings):
            self._checked = checksum, readings
            self._checks = {}
        if direction not in self._checks:
            source, target = direction
            self._checks[direction] = WordCheck(word_vectors(embeddings), readings.ids, readings.all[source], target)
        terms: Any = glossary or {}
        if any(isinstance(value, Mapping) for value in terms.values()):
            terms = terms.get(self.model.config.languages[direction[0]])
        return SegmentTranslator(self.model, self.tokenizer, self._checks[direction], direction, terms)

    def log_likelihood(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        images: Sequence[Any] | None = None,
    ) -> list[float]:
        """Each target's mean log-probability for a token.

        Args:
            sources: Sentences in one language.
            targets: A translation of each.
            src_lang, tgt_lang: Their codes. With neither, the first sources decide.
            images: For each source, a picture or None.
        """
        direction = self._direction(" ".join(sources[:10]), src_lang, tgt_lang)
        languages = self.model.config.languages
        source_ids = self.tokenizer.encode_all(sources, languages[direction[0]])
        target_ids = self.tokenizer.encode_all(targets, languages[direction[1]])
        pictures = self.processor.encode_pictures(images or [None] * len(sources))
        return Inference(self.model, source_ids, pictures, direction).log_likelihoods(target_ids)

    def look(self, text: str, src_lang: str | None, image: Any, **generate_kwargs: Any) -> AttentionMap | None:
        """What the picture gave to a text's translation. None without a picture, or without word detectors.

        Args:
            text: One or more sentences.
            src_lang: Their language's code, or None to go by their words.
            image: Their picture.
            generate_kwargs: Options of `model.generate`.
        """
        (picture,) = self.processor.encode_pictures([image])
        if picture is None or not self.model.config.detects_words:
            return None
        translator = self.one_way(self._direction(text, src_lang))
        segments = [segment for line in _LINE_BREAK.split(text)[::2] for segment in translator.split(line, picture)]
        options = {name: value for name, value in generate_kwargs.items() if value is not None}
        return attention_map(translator, [segment for segment in segments if segment.words], picture, options)

    @torch.inference_mode()
    def _translate_chunk(self, chunk: Sequence[Request], job: _Job) -> list[Translation]:
        detected = iter(self._detect([request.text for request in chunk if request.direction is None]))
        pictures = self.processor.encode_pictures([request.image for request in chunk])
        by_direction = defaultdict(list)
        for request, picture in zip(chunk, pictures, strict=True):
            by_direction[request.direction or next(detected)].append(request._replace(image=picture))
        found: dict[int, Translation] = {}
        with threads_for_jobs_only(self.model.config.d_model):
            for direction, requests in by_direction.items():
                found |= self._translate_requests(requests, job.translator_for(direction), job)
        return [found[request.number] for request in chunk]

    def _translate_requests(
        self, requests: list[Request], translator: SegmentTranslator, job: _Job
    ) -> dict[int, Translation]:
        """Requests in one direction, by their numbers."""
        lines = {
            request.number: [
                list(translator.split(line, request.image)) for line in _LINE_BREAK.split(request.text)[::2]
            ]
            for request in requests
        }
        numbers = []
        segments = []
        for number, own in lines.items():
            with_words = [segment for segment in chain(*own) if segment.words]
            segments += with_words
            numbers += [number] * len(with_words)
        if segments:
            translator.encode(segments)
            if job.check_languages and any(request.direction for request in requests):
                self._warn_of_other_language(segments, numbers, translator.direction[0])
            translator.search(segments, job.options)
            translator.judge(segments, job.confidence)
        return {
            request.number: _translation(request.text, lines[request.number], translator, job.confidence)
            for request in requests
        }

    def _direction(self, text: str, src_lang: str | None, tgt_lang: str | None = None) -> Direction:
        return self._named_directions(src_lang, tgt_lang, 1)[0] or self._detect([text])[0]

    def _named_directions(self, src_lang: Codes, tgt_lang: Codes, count: int) -> list[Direction | None]:
        languages = self.model.config.languages
        named = direction_ids(languages, src_lang, tgt_lang, count)
        if not named:
            return [None] * count
        directions = list(zip(named["src_lang_ids"], named["tgt_lang_ids"], strict=True))
        for source, target in directions:
            if source == target:
                raise InputError(f"Both languages are {languages[source]}. Choose from: {', '.join(languages)}.")
        return list(directions)

    def _detect(self, texts: Sequence[str]) -> list[Direction]:
        if not texts:
            return []
        ids = self._padded(self.tokenizer.encode_all([text[:DETECTED_FROM] for text in texts]))
        return [(source, other_language(source)) for source in self.model.detect_languages(ids).tolist()]

    def _warn_of_other_language(self, segments: list[Segment], numbers: list[int], source: int) -> None:
        ids = self._padded([segment.ids[:DETECTED_FROM] for segment in segments])
        rows = self.model.contradicts_languages(ids, torch.full_like(ids[:, 0], source)).nonzero()[:, 0].tolist()
        for row in rows:
            segments[row].is_other_language = True
        if rows:
            first, *others = dict.fromkeys(numbers[row] for row in rows)
            languages = self.model.config.languages
            subject = f"Line {first:,} and {len(others):,} more seem" if others else f"Line {first:,} seems"
            logger.warning(
                f"{subject} to be in {languages[other_language(source)]}, not in {languages[source]}. "
                "Name the other direction, or none."
            )

    def _padded(self, rows: list[list[int]]) -> torch.Tensor:
        return Sentences(rows).padded(torch.arange(len(rows))).to(self.model.device)


def _translation(
    source: str, lines: list[list[Segment]], translator: SegmentTranslator, has_confidence: bool
) -> Translation:
    """A text is as sure as its worst segment."""
    parts = _LINE_BREAK.split(source)
    parts[::2] = [join_sentences([translator.write(segment) for segment in line]) for line in lines]
    segments = list(chain(*lines))
    unknown = [word for segment in segments for word in segment.unknown]
    return Translation(
        text="".join(parts),
        confidence=min((segment.confidence for segment in segments), default=1.0) if has_confidence else None,
        is_doubtful=any(map(translator.is_doubtful, segments)),
        missing=list(dict.fromkeys(word.typed for segment in segments for word in translator.missing(segment))),
        unknown=list(dict.fromkeys(word.typed for word in unknown)),
        unseen_script=translator.tokenizer.readings.unseen_script(word.typed for word in unknown if word.is_foreign),
    )
