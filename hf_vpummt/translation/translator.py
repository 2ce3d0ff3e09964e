"""Translate any amount of text. The command, the pipeline, the page and evaluation all come here."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from ..data.batching import Sentences
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.quantization import uses_int8
from ..network.search import NumberPush
from ..processing_vpummt import VPUMMTProcessor
from ..text.cleaning import clean_text
from ..text.directions import Codes, direction_ids
from ..text.sentences import join_sentences, split_sentences, split_until
from ..vision.features import Picture
from .batches import Inference
from .copying import count_numbers, mend_copies
from .loading import check_model, load_for_translating  # noqa: F401
from .streaming import CHUNK_LINES, Request, in_chunks, read_requests

logger = logging.getLogger(__name__)

DETECTED_FROM = 200  # characters of a text
LONGEST_SENTENCE = 64  # tokens
DOUBTFUL = 0.03
NUMBER_PUSHES, SECOND_BEAMS = (2.0, 4.0), 6  # for the searches after a lost number


class Translation(NamedTuple):
    text: str
    confidence: float | None = None  # from 0 to 1

    @property
    def is_doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < DOUBTFUL


class Look(NamedTuple):
    """How a sentence's tokens use its picture."""

    words: list[str]
    gate: list[float]  # [words]
    attention: list[list[float]]  # [words, regions]
    boxes: list[list[float]]  # [regions, 4]


class Translator:
    def __init__(self, model: VPUMMTForConditionalGeneration, processor: VPUMMTProcessor) -> None:
        self.model = model.eval()
        self.processor = processor
        self.tokenizer = processor.tokenizer

    @classmethod
    def from_pretrained(
        cls, path: str | Path, device: str | torch.device | None = None, dtype: Any = None
    ) -> "Translator":
        """By default, on the best device and in the precision that is fastest there. `dtype` may be "int8"."""
        return cls(*load_for_translating(path, device, dtype))

    @property
    def precision(self) -> str:
        """What really runs: "int8", or the name of a floating-point type."""
        if uses_int8(self.model):
            return "int8"
        return str(self.model.dtype).removeprefix("torch.")

    def translate(
        self,
        texts: Iterable[str],
        src_lang: Codes = None,
        tgt_lang: Codes = None,
        images: Iterable[Any] | None = None,
        confidence: bool = False,
        chunk_lines: int | Iterable[int] = CHUNK_LINES,
        **generate_kwargs: Any,
    ) -> Iterator[Translation]:
        """One translation for each text, in order, blank for blank. `images` are as the processor takes them.

        The confidence is how well the translation explains its source: the source's mean probability for each
        token, when translated back without the picture. It is low where words are unknown, dropped or invented.
        """
        texts = [texts] if isinstance(texts, str) else texts
        if isinstance(src_lang, str | None) and isinstance(tgt_lang, str | None):
            directions: Iterable = repeat(*self._named_directions(src_lang, tgt_lang, 1))
        else:
            texts = list(texts)
            directions = self._named_directions(src_lang, tgt_lang, len(texts))
        options = {name: value for name, value in generate_kwargs.items() if value is not None}
        if options.get("num_return_sequences", 1) != 1 or options.get("return_dict_in_generate"):
            raise InputError("A line has one translation, as text. For more, call model.generate.")
        chunks = in_chunks(read_requests(texts, images, directions), chunk_lines)
        return (found for chunk in chunks for found in self._translate_mixed(chunk, confidence, options))

    def log_likelihood(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        images: Sequence[Any] | None = None,
    ) -> list[float]:
        """Each target's mean log-probability for a token."""
        source_ids, target_ids = map(self.tokenizer.encode_all, (sources, targets))
        pictures = self.processor.encode_pictures(images or [None] * len(sources))
        direction = self._direction(" ".join(sources[:10]), src_lang, tgt_lang)
        return Inference(self.model, source_ids, pictures, direction).log_likelihoods(target_ids)

    @torch.no_grad()
    def look(self, text: str, src_lang: str, image: Any) -> Look | None:
        """None without a picture or a gate."""
        (picture,) = self.processor.encode_pictures([image])
        if picture is None or self.model.encoder.gate is None:
            return None
        ids = self.tokenizer.encode_all([text])[0][: self.model.config.max_position_embeddings]
        inputs = Inference(self.model, [ids], [picture], self._direction(text, src_lang)).inputs(torch.tensor([0]))
        del inputs["tgt_lang_ids"]
        encoded, words = self.model.encoder(**inputs), self.tokenizer.convert_ids_to_tokens(ids[:-1])
        gate, attention = (values[0, : len(words)].tolist() for values in (encoded.gate, encoded.picture_attention))
        return Look(words, gate, attention, picture.boxes.tolist())

    def _translate_mixed(self, chunk: Sequence[Request], confidence: bool, options: dict) -> list[Translation]:
        by_direction = defaultdict(list)
        for request, direction in zip(chunk, self._directions(chunk), strict=True):
            by_direction[direction].append(request)
        found = {}
        for direction, requests in by_direction.items():
            lines = [(request.text, request.image) for request in requests]
            translations = self._translate_chunk(lines, direction, confidence, options)
            found.update(zip((request.number for request in requests), translations, strict=True))
        return [found[request.number] for request in chunk]

    @torch.inference_mode()
    def _translate_chunk(
        self, chunk: list[tuple[str, Any]], direction: tuple[int, int], confidence: bool, options: dict[str, Any]
    ) -> list[Translation]:
        ids, owners = self._split([text for text, _ in chunk], self.model.config.languages[direction[0]])
        by_line = self.processor.encode_pictures([image for _, image in chunk])
        pictures = [by_line[line] for line in owners]
        outputs = Inference(self.model, ids, pictures, direction).generate(options)
        self._recover_numbers(ids, outputs, pictures, direction, options)

        texts: list[list[str]] = [[] for _ in chunk]
        for line, text in zip(owners, self._decode(outputs), strict=True):
            texts[line].append(clean_text(text))
        confidences: list[float | None] = [1.0 if confidence else None] * len(chunk)
        if confidence and ids:
            means = Inference(self.model, outputs, [None] * len(ids), direction[::-1]).log_likelihoods(ids)
            for line, mean in zip(owners, means, strict=True):
                confidences[line] = min(confidences[line] or 0.0, math.exp(mean))  # that of its worst part
        mended = (
            mend_copies(line, join_sentences(parts), self._is_unknown)
            for (line, _), parts in zip(chunk, texts, strict=True)
        )
        return list(map(Translation, mended, confidences))

    def _recover_numbers(
        self,
        ids: list[list[int]],
        outputs: list[list[int]],
        pictures: Sequence[Picture | None],
        direction: tuple[int, int],
        options: dict[str, Any],
    ) -> None:
        """Where an output has lost a number, search again with a push on digits, for one that has them all."""
        wanted = self._count_numbers(ids)
        rows = [row for row, count in enumerate(wanted) if count and self._count_numbers([outputs[row]])[0] < count]
        options = options | {"num_beams": SECOND_BEAMS}
        for push in NUMBER_PUSHES:
            if not rows:
                return
            rules = LogitsProcessorList([*options.get("logits_processor", []), NumberPush(self._is_digit, push)])
            again = Inference(self.model, [ids[row] for row in rows], [pictures[row] for row in rows], direction)
            for row, output in zip(rows.copy(), again.generate(options | {"logits_processor": rules}), strict=True):
                if self._count_numbers([output]) == [wanted[row]]:
                    outputs[row] = output
                    rows.remove(row)

    def _count_numbers(self, rows: list[list[int]]) -> list[int]:
        return list(map(count_numbers, self._decode(rows)))

    @cached_property
    def _is_digit(self) -> Tensor:
        pieces = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))
        return torch.tensor([piece.strip().isdecimal() for piece in pieces])

    def _decode(self, rows: list[list[int]]) -> list[str]:
        return self.tokenizer.backend_tokenizer.decode_batch(rows)

    def _is_unknown(self, word: str) -> bool:
        """Whether the tokenizer has to spell it out, in three pieces or more."""
        return len(self.tokenizer.encode_all([word])[0]) > 3

    def _split(self, lines: list[str], language: str) -> tuple[list[list[int]], list[int]]:
        """The token ids of each sentence, and the line that it is from."""
        sentences = [
            (index, part) for index, line in enumerate(lines) for part in split_sentences(clean_text(line), language)
        ]
        longest = min(LONGEST_SENTENCE, self.model.config.max_position_embeddings // 2)
        encode, ids, owners = self.tokenizer.encode_all, [], []
        for (line, sentence), tokens in zip(sentences, encode([sentence for _, sentence in sentences]), strict=True):
            parts = [tokens]
            if len(tokens) > longest:
                parts = encode(list(split_until(lambda part: len(encode([part])[0]) <= longest, sentence)))
            ids += parts
            owners += [line] * len(parts)
        return ids, owners

    def _direction(self, text: str, src_lang: str | None, tgt_lang: str | None = None) -> tuple[int, int]:
        (named,) = self._named_directions(src_lang, tgt_lang, 1)
        return named or self._directions([Request(1, text, None, None)])[0]

    def _named_directions(self, src_lang: Codes, tgt_lang: Codes, count: int) -> list[tuple[int, int] | None]:
        if src_lang is None and tgt_lang is None:
            return [None] * count
        languages = self.model.config.languages
        directions = list(zip(*direction_ids(languages, src_lang, tgt_lang, count).values(), strict=True))
        for source, target in directions:
            if source == target:
                raise InputError(f"Both languages are {languages[source]}. Choose from: {', '.join(languages)}.")
        return list(directions)

    def _directions(self, chunk: Sequence[Request]) -> list[tuple[int, int]]:
        """The direction that is named or, failing that, the one that the text shows."""
        languages = self.model.config.languages
        openings = Sentences(self.tokenizer.encode_all([request.text[:DETECTED_FROM] for request in chunk]))
        ids = openings.padded(torch.arange(len(chunk))).to(self.model.device)
        detected = self.model.detect_languages(ids).tolist()
        directions = [
            request.direction or (source, int(source == 0)) for request, source in zip(chunk, detected, strict=True)
        ]
        named = torch.tensor([source for source, _ in directions], device=ids.device)
        if wrong := self.model.contradicts_languages(ids, named).nonzero()[:, 0].tolist():
            first = wrong[0]
            others = f" and {len(wrong) - 1:,} more seem" if wrong[1:] else " seems"
            logger.warning(
                f"Line {chunk[first].number:,}{others} to be in {languages[detected[first]]}, not in "
                f"{languages[directions[first][0]]}. Name the other direction, or none."
            )
        return directions
