"""Which words of a translation are owed to its picture, and where in the picture they were found."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..text.notation import without_contents
from ..text.scripts import SPACED_LETTER
from ..text.segments import Segment
from ..vision.features import Picture
from .batches import Inference
from .segments import SegmentTranslator

LEAST_SHARE = 0.25
LEAST_BIAS = 0.05  # A word may also become likelier because an earlier one changed.


class AttentionMap(NamedTuple):
    """The whole words of a translation that its picture supplied."""

    words: list[str]
    gate: list[float]  # [words]: the share of each word's probability that is owed to the picture
    attention: list[list[float]]  # [words, regions]: where its evidence lies
    boxes: list[list[float]]  # [regions, 4]


class SuppliedWord(NamedTuple):
    """A whole word of a translation that the model took from the picture."""

    word: str
    gate: float  # how much of it is owed to the picture, from 0 to 1
    box: list[float]  # the region that it attends to most: left, top, right and bottom, from 0 to 1


class _Supplied(NamedTuple):
    word: str
    token: int  # its first
    share: float


@torch.inference_mode()
def attention_map(
    translator: SegmentTranslator, segments: Sequence[Segment], picture: Picture, options: dict[str, Any]
) -> AttentionMap:
    """Translate sentences that share a picture, and find what it gave them.

    Args:
        translator: Its model has word detectors.
        segments: Those that have words.
        picture: Theirs.
        options: Keywords of `model.generate`.
    """
    model: Any = translator.model
    if segments:
        translator.encode(segments)
        translator.search(segments, options)
    supplied = [word for segment in segments if not segment.is_one_word for word in _supplied(translator, segment)]
    tokens = torch.tensor([word.token for word in supplied], dtype=torch.long, device=model.device)
    attention = model.encoder.word_detectors.locate(picture.features.to(model.device), tokens)
    words = [word.word for word in supplied]
    return AttentionMap(words, [word.share for word in supplied], attention.tolist(), picture.boxes.tolist())


def supplied_words(look: AttentionMap | None) -> list[SuppliedWord]:
    """What the page and the report show of a picture's use, in the translation's order.

    Args:
        look: What `Translator.look` gave.
    """
    if look is None:
        return []
    return [
        SuppliedWord(word, gate, look.boxes[weights.index(max(weights))])
        for word, gate, weights in zip(look.words, look.gate, look.attention, strict=True)
        if any(weights)  # A model that sees a picture only as a whole cannot point.
    ]


def _supplied(translator: SegmentTranslator, segment: Segment) -> Iterator[_Supplied]:
    model: Any = translator.model
    output = without_contents(segment.output)
    inputs = Inference(model, [segment.ids], [segment.picture], translator.direction).inputs(torch.tensor([0]))
    labels = torch.tensor([output], device=model.device)

    def likelihoods(encoded: Any) -> Tensor:
        logits = model(encoder_outputs=encoded, labels=labels).logits[0].float()
        return logits.softmax(1).gather(1, labels.T)[:, 0]

    seeing, _ = model.encode(**inputs)
    blind = model.encoder(inputs["input_ids"], src_lang_ids=inputs["src_lang_ids"], fill_masks=False)
    shares = (1 - likelihoods(blind) / likelihoods(seeing)).tolist()
    biases = seeing.word_bias[0, labels[0]].tolist()
    pieces = translator.tokenizer.convert_ids_to_tokens(output)
    for place, piece in enumerate(pieces):
        starts_word = piece.strip()[:1].isalpha() and not SPACED_LETTER.match(piece)
        if starts_word and shares[place] > LEAST_SHARE and biases[place] > LEAST_BIAS:
            word = piece + "".join(takewhile(SPACED_LETTER.match, pieces[place + 1 :]))
            yield _Supplied(word.strip(), output[place], shares[place])
