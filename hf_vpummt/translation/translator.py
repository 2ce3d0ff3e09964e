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

from ..data.readers.lines import MAX_LINE_CHARACTERS
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.quantization import quantize
from ..network.search import NumberPush
from ..processing_vpummt import VPUMMTProcessor
from ..runtime.devices import choose_device, fast_dtype, has_int8
from ..text.cleaning import clean_text
from ..text.directions import direction_ids
from ..text.sentences import join_sentences, split_sentences, split_until
from ..vision.features import Picture
from .batches import Inference
from .copying import count_numbers, mend_copies

CHUNK_LINES = 2048  # are read, sorted by length and translated at a time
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
        self.model, self.processor, self.tokenizer = model.eval(), processor, processor.tokenizer

    @classmethod
    def from_pretrained(
        cls, path: str | Path, device: str | torch.device | None = None, dtype: Any = None
    ) -> "Translator":
        """By default, on the best device and in the precision that is fastest there. `dtype` may be "int8"."""
        path, device = check_model(path), choose_device(device)
        if dtype is None:
            dtype = "int8" if fast_dtype(device) == torch.float and has_int8(device) else fast_dtype(device)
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
        source_ids, target_ids = map(self.tokenizer.encode_all, (sources, targets))
        pictures = self.processor.encode_pictures(images or [None] * len(sources))
        direction = self._direction(src_lang, tgt_lang)
        return Inference(self.model, source_ids, pictures, direction).log_likelihoods(target_ids)

    @torch.no_grad()
    def look(self, text: str, src_lang: str, image: Any) -> Look | None:
        """None without a picture or a gate."""
        (picture,) = self.processor.encode_pictures([image])
        if picture is None or self.model.encoder.gate is None:
            return None
        ids = self.tokenizer.encode_all([text])[0][: self.model.config.max_position_embeddings]
        inputs = Inference(self.model, [ids], [picture], self._direction(src_lang)).inputs(torch.tensor([0]))
        encoded, words = self.model.encoder(**inputs), self.tokenizer.convert_ids_to_tokens(ids[:-1])
        gate, attention = (values[0, : len(words)].tolist() for values in (encoded.gate, encoded.picture_attention))
        return Look(words, gate, attention, picture.boxes.tolist())

    @torch.inference_mode()
    def _translate_chunk(
        self, chunk: list[tuple[str, Any]], direction: tuple[int, int], confidence: bool, options: dict[str, Any]
    ) -> list[Translation]:
        ids, owners = self._split([text for text, _ in chunk])
        by_line = self.processor.encode_pictures([image for _, image in chunk])
        pictures = [by_line[line] for line in owners]
        outputs = [best for (best,) in Inference(self.model, ids, pictures, direction).generate(options)]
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
        options = options | {"num_beams": SECOND_BEAMS, "num_return_sequences": SECOND_BEAMS}
        for push in NUMBER_PUSHES:
            if not rows:
                return
            rules = LogitsProcessorList([*options.get("logits_processor", []), NumberPush(self._is_digit, push)])
            again = Inference(self.model, [ids[row] for row in rows], [pictures[row] for row in rows], direction)
            for row, choices in zip(rows.copy(), again.generate(options | {"logits_processor": rules}), strict=True):
                if wanted[row] in (counts := self._count_numbers(choices)):
                    outputs[row] = choices[counts.index(wanted[row])]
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
