"""Translate any amount of text. The command, the pipeline, the page and evaluation all come here."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from .configuration_vpummt import VPUMMTConfig
from .copying import NumberPush, count_numbers, mend_copies
from .data.batching import PAD, Sentences, length_batches
from .data.lines import MAX_LINE_CHARACTERS
from .errors import InputError
from .hardware import default_device, fast_dtype, has_int8
from .languages import direction_ids
from .modeling_vpummt import VPUMMTForConditionalGeneration
from .network.quantization import quantize
from .processing_vpummt import VPUMMTProcessor, picture_inputs
from .sentences import join_sentences, split_sentences, split_until
from .text import clean_text
from .vision.features import Picture, stack_pictures
from .workers import side_by_side

CHUNK_LINES = 2048  # are read, sorted by length and translated at a time
LONGEST_SENTENCE = 64  # tokens
DOUBTFUL = 0.03
NUMBER_PUSHES, SECOND_BEAMS = (2.0, 4.0), 6  # for the searches after a lost number
INT8_WIDTH = 384  # For a narrower model, int8 pays only in large batches.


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
        self.model, self.processor, self.tokenizer = model.eval(), processor, processor.tokenizer

    @classmethod
    def from_pretrained(
        cls, path: str | Path, device: str | torch.device | None = None, dtype: Any = None
    ) -> "Translator":
        """By default, on the best device and in the precision that is fastest there. `dtype` may be "int8"."""
        device, config = device or default_device(), VPUMMTConfig.from_pretrained(check_model(path))
        if dtype is None:
            dtype = fast_dtype(device)
            dtype = "int8" if dtype == torch.float and config.d_model >= INT8_WIDTH and has_int8(device) else dtype
        is_int8 = dtype in ("int8", torch.int8)
        if is_int8 and not has_int8(device):
            raise InputError("int8 needs an x86 CPU with AVX2 as the device; leave out the dtype")
        model = VPUMMTForConditionalGeneration.from_pretrained(path, dtype=torch.float if is_int8 else dtype)
        return cls(quantize(model) if is_int8 else model.to(device), VPUMMTProcessor.from_pretrained(path))

    def translate(
        self,
        texts: Iterable[str],
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        images: Iterable[Any] | None = None,
        confidence: bool = False,
        chunk_lines: int = CHUNK_LINES,
        **generate_kwargs: Any,
    ) -> Iterator[Translation]:
        """One translation for each text, in order, blank for blank. `images` are as the processor takes them.

        The confidence is how well the translation explains its source: the source's mean probability for each
        token, when translated back without the picture. It is low where words are unknown, dropped or invented.
        """
        direction = self._direction(src_lang, tgt_lang)
        options = {name: value for name, value in generate_kwargs.items() if value is not None}
        if options.get("num_return_sequences", 1) != 1 or options.get("return_dict_in_generate"):
            raise InputError("A line has one translation, as text. For more, call model.generate.")
        lines = _with_images([texts] if isinstance(texts, str) else texts, images)
        chunks = iter(lambda: list(islice(lines, chunk_lines)), [])
        return (found for chunk in chunks for found in self._translate_chunk(chunk, direction, confidence, options))

    def log_likelihood(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        images: Sequence[Any] | None = None,
    ) -> list[float]:
        """Each target's mean log-probability for a token."""
        source_ids, target_ids = (Sentences(self.tokenizer.encode_all(texts)) for texts in (sources, targets))
        pictures = self.processor.encode_pictures(images or [None] * len(sources))
        totals = self._log_probabilities(source_ids, target_ids, self._direction(src_lang, tgt_lang), pictures)
        return (totals / target_ids.lengths).tolist()

    @torch.no_grad()
    def look(self, text: str, src_lang: str, image: Any) -> Look | None:
        """None without a picture or a gate."""
        (picture,) = self.processor.encode_pictures([image])
        if picture is None or self.model.encoder.gate is None:
            return None
        sentence = Sentences([self.tokenizer.encode_all([text])[0][: self.model.config.max_position_embeddings]])
        inputs = self._inputs(sentence, torch.tensor([0]), self._direction(src_lang)[0], [picture])
        encoded = self.model.encoder(**inputs)
        words = [self.tokenizer.convert_ids_to_tokens(token) for token in sentence.tokens[:-1].tolist()]
        gate, attention = (values[0, : len(words)].tolist() for values in (encoded.gate, encoded.picture_attention))
        return Look(words, gate, attention, picture.boxes.tolist())

    @torch.inference_mode()
    def _translate_chunk(
        self, chunk: list[tuple[str, Any]], direction: tuple[int, int], confidence: bool, options: dict[str, Any]
    ) -> list[Translation]:
        ids, owners = self._split([text for text, _ in chunk])
        sources = Sentences(ids)
        by_line = self.processor.encode_pictures([image for _, image in chunk])
        pictures = [by_line[line] for line in owners]
        outputs = [best for (best,) in self._generate(sources, pictures, direction, options)]
        for push in NUMBER_PUSHES:
            self._recover_numbers(ids, outputs, pictures, direction, options, push)

        texts: list[list[str]] = [[] for _ in chunk]
        for line, text in zip(owners, self._decode(outputs), strict=True):
            texts[line].append(clean_text(text))
        confidences: list[float | None] = [1.0 if confidence else None] * len(chunk)
        if confidence and ids:
            totals = self._log_probabilities(Sentences(outputs), sources, direction[::-1], [None] * len(ids))
            for line, mean in zip(owners, (totals / sources.lengths).tolist(), strict=True):
                confidences[line] = min(confidences[line] or 0.0, math.exp(mean))  # that of its worst part
        mended = (
            mend_copies(line, join_sentences(parts), self._is_unknown)
            for (line, _), parts in zip(chunk, texts, strict=True)
        )
        return list(map(Translation, mended, confidences))

    def _generate(
        self,
        sources: Sentences,
        pictures: Sequence[Picture | None],
        direction: tuple[int, int],
        options: dict[str, Any],
    ) -> list[list[list[int]]]:
        """For each sentence, the ids of each sequence that `generate` returns."""
        outputs: list[list[list[int]]] = [[] for _ in pictures]
        beams = options.get("num_beams") or self.model.generation_config.num_beams or 1

        def generate(rows: Tensor) -> None:
            inputs = self._inputs(sources, rows, direction[0], pictures)
            target_langs = torch.full_like(inputs["src_lang_ids"], direction[1])
            generated = self.model.generate(**inputs, tgt_lang_ids=target_langs, **options)[:, 1:]
            for row, sequences in zip(rows.tolist(), generated.unflatten(0, (len(rows), -1)).tolist(), strict=True):
                outputs[row] = [[token for token in tokens if token != PAD] for tokens in sequences]

        side_by_side(generate, self._batches(sources, pictures, beams), self.model.device)
        return outputs

    def _recover_numbers(
        self,
        ids: list[list[int]],
        outputs: list[list[int]],
        pictures: Sequence[Picture | None],
        direction: tuple[int, int],
        options: dict[str, Any],
        push: float,
    ) -> None:
        """Where an output has lost a number, search again with a `push` on digits, for one that has them all."""
        wanted, found = (list(map(count_numbers, self._decode(rows))) for rows in (ids, outputs))
        if not (rows := [row for row in range(len(ids)) if found[row] < wanted[row]]):
            return
        rules = LogitsProcessorList([*options.get("logits_processor", []), NumberPush(self._is_digit, push)])
        options = options | {"num_beams": SECOND_BEAMS, "num_return_sequences": SECOND_BEAMS, "logits_processor": rules}
        sources, pictures = Sentences([ids[row] for row in rows]), [pictures[row] for row in rows]
        for row, choices in zip(rows, self._generate(sources, pictures, direction, options), strict=True):
            counts = list(map(count_numbers, self._decode(choices)))
            if wanted[row] in counts:
                outputs[row] = choices[counts.index(wanted[row])]

    @cached_property
    def _is_digit(self) -> Tensor:
        pieces = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))
        return torch.tensor([piece.strip().isdecimal() for piece in pieces])

    def _decode(self, rows: list[list[int]]) -> list[str]:
        return self.tokenizer.backend_tokenizer.decode_batch(rows)

    def _is_unknown(self, word: str) -> bool:
        """Whether the tokenizer has to spell it out, in three pieces or more."""
        return len(self.tokenizer.encode_all([word])[0]) > 3

    def _split(self, lines: list[str]) -> tuple[list[list[int]], list[int]]:
        """The token ids of each sentence, and the line that it is from."""
        sentences = [(index, part) for index, line in enumerate(lines) for part in split_sentences(clean_text(line))]
        longest = min(LONGEST_SENTENCE, self.model.config.max_position_embeddings // 2)
        encode, ids, owners = self.tokenizer.encode_all, [], []
        for (line, sentence), tokens in zip(sentences, encode([sentence for _, sentence in sentences]), strict=True):
            parts = [tokens]
            if len(tokens) > longest:
                parts = encode(list(split_until(lambda part: len(encode([part])[0]) <= longest, sentence)))
            ids += parts
            owners += [line] * len(parts)
        return ids, owners

    @torch.inference_mode()
    def _log_probabilities(
        self, sources: Sentences, targets: Sentences, direction: tuple[int, int], pictures: Sequence[Picture | None]
    ) -> Tensor:
        totals = torch.zeros(len(sources))

        def score(rows: Tensor) -> None:
            encoded = self.model.encoder(**self._inputs(sources, rows, direction[0], pictures))
            ids = targets.padded(rows).to(self.model.device)
            losses = self.model.label_losses(ids, torch.full_like(ids[:, 0], direction[1]), encoded)
            totals[rows] = -losses.sum(1).cpu()

        side_by_side(score, self._batches(sources, pictures, cost=8), self.model.device)
        return totals

    def _batches(self, sentences: Sentences, pictures: Sequence[Picture | None], cost: int) -> list[Tensor]:
        """Rows with a picture are longer, so they fall into batches of their own."""
        regions = torch.tensor([0 if picture is None else len(picture.features) for picture in pictures])
        budget = (6_000 if self.model.device.type == "cpu" else 60_000) / cost**0.7
        return length_batches(sentences.lengths + regions, budget)

    def _inputs(
        self, sentences: Sentences, rows: Tensor, lang: int, pictures: Sequence[Picture | None]
    ) -> dict[str, Tensor]:
        inputs = {"input_ids": sentences.padded(rows), "src_lang_ids": torch.full_like(rows, lang)}
        inputs |= picture_inputs(stack_pictures([pictures[row] for row in rows.tolist()]))
        return {name: tensor.to(self.model.device) for name, tensor in inputs.items()}

    def _direction(self, src_lang: str | None, tgt_lang: str | None = None) -> tuple[int, int]:
        (source,), (target,) = direction_ids(self.model.config.languages, src_lang, tgt_lang, 1).values()
        if source == target:
            raise InputError(f"Both languages are {src_lang}. Choose from: {', '.join(self.model.config.languages)}.")
        return source, target


def check_model(path: str | Path) -> str:
    """A plain message for a mistyped folder, which transformers would take for a Hub id."""
    folder = Path(path)
    looks_local = folder.exists() or folder.parent.is_dir() or len(folder.parts) > 2
    if looks_local and not (folder / "config.json").is_file():
        raise InputError(f"{path}: holds no finished model; name the --out folder of `vpummt train`, or a Hub id")
    return str(path)


def _with_images(texts: Iterable[str], images: Iterable[Any] | None) -> Iterator[tuple[str, Any]]:
    remaining, absent = repeat(None) if images is None else iter(images), object()
    number = 0
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"Text {number} is longer than {MAX_LINE_CHARACTERS:,} characters. Pass it in parts.")
        if (image := next(remaining, absent)) is absent:
            raise InputError(f"There are only {number - 1} pictures for the texts. Give one, or none, for each.")
        yield text, image
    if images is not None and any(image is not None for image in remaining):
        raise InputError(f"There are more pictures than the {number} texts. Give one, or none, for each.")
