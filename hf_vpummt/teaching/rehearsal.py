"""Sentences to practise in. A model stores no captions, but it can make some up."""

import torch
from torch import Tensor

from ..data.batching import compact
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..objectives.back_translation import Steering, back_translate
from ..text.token_ids import EOS, PAD
from .words import Frame, Words

SEED_WORDS = range(6, 14)
FLATTENING = 0.85  # the power of a word's count, so that rarer words occur too
TEMPERATURE = 0.5
LENGTH_RATIO = 1.2


def invent_frames(model: VPUMMTForConditionalGeneration, words: Words, lang: int, count: int) -> list[Frame]:
    """Made-up captions with the model's translations of them.

    Given words at random, a model that has only ever written captions makes a caption of them.

    Args:
        model: Before it is taught.
        words: Its vocabulary.
        lang: The index of the translations' language.
        count: How many.
    """
    weights = words.counts[lang] ** FLATTENING * words.starts_word
    seeds = weights.multinomial(count * SEED_WORDS.stop, replacement=True).view(count, -1)
    lengths = torch.randint(SEED_WORDS.start, SEED_WORDS.stop, (count, 1))
    lengths = lengths.clamp(max=model.config.max_position_embeddings - 2)
    is_sign = torch.tensor([len(piece) == 1 and piece in ".。।։።۔" for piece in words.pieces])
    stops = words.counts[lang] * is_sign
    ending = torch.tensor([int(stops.argmax()) if stops.any() else PAD, EOS]).expand(count, -1)
    seeds = compact(torch.cat([seeds.where(torch.arange(seeds.shape[1]) < lengths, PAD), ending], dim=1))
    captions = translate(model, seeds, lang, TEMPERATURE)
    sides = [captions.tolist(), translate(model, captions, 1 - lang).tolist()]
    return words.own_frames(list(zip(*(sides if lang else sides[::-1]), strict=True)), source=1 - lang)


def translate(model: VPUMMTForConditionalGeneration, ids: Tensor, lang: int, temperature: float = 0.0) -> Tensor:
    """Sentences in the other language, without pictures.

    Args:
        model: The translator.
        ids: [rows, length].
        lang: The index of their language.
        temperature: Zero is greedy.
    """
    return back_translate(model, ids, lang, lambda rows: {}, LENGTH_RATIO, Steering(temperature))
