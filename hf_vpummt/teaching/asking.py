"""Which words and sentences of a corpus to put to a speaker."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..tokenization_vpummt import VPUMMTTokenizer
from .lesson import LONGEST_SENTENCE
from .vocabulary import stem_of
from .words import Words

HALF_LEARNED_COUNT = 30  # A model has the right translation for about half of the stems that it met this often.
SURE_COUNT = 150
TAUGHT_COSINE = 0.8  # between a word as it is read and as it is written. Below it, a lesson has corrected the word.


class Question(NamedTuple):
    """A word to translate.

    Args:
        word: The commonest form of its stem.
        example: A short caption that has it.
    """

    word: str
    example: str


def choose_words(
    model: VPUMMTForConditionalGeneration, tokenizer: VPUMMTTokenizer, captions: Sequence[str], lang: int
) -> list[Question]:
    """One word for each stem, first those that the model is expected to mistranslate most often.

    Args:
        model: A trained one.
        tokenizer: Its tokenizer.
        captions: Text of the kind that is to be translated.
        lang: The index of its language.
    """
    reading = tokenizer.readings.all[lang]
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for caption in sorted(captions, key=len):
        for word in reading.words(caption):
            if len(word.text) > 2 or not word.text.startswith(" "):
                counts[word.text] += 1
                examples.setdefault(word.text, caption)
    forms = defaultdict(list)
    for form, _ in counts.most_common():
        forms[stem_of(tokenizer, reading, form) or form].append(form)

    words = Words(model, tokenizer)
    is_taught = ((words.sources * words.vectors).sum(1) < TAUGHT_COSINE).tolist()

    def mistakes(stem: str) -> float:
        met = reading.counts.get(stem, 0)
        doubt = HALF_LEARNED_COUNT / (HALF_LEARNED_COUNT + met) * min(1, SURE_COUNT / (met + 1))
        return doubt * sum(counts[form] for form in forms[stem])

    stems = [stem for stem in forms if stem not in reading.counts or not is_taught[tokenizer.readings.ids[stem]]]
    commonest = (forms[stem][0] for stem in sorted(stems, key=mistakes, reverse=True))
    return [Question(tokenizer.backend_tokenizer.decoder.decode([form]), examples[form]) for form in commonest]


def choose_sentences(captions: Sequence[str], seed: int) -> list[str]:
    """The distinct captions in random order. Those chosen for their words are untypical, and teach less.

    Args:
        captions: Text of the kind that is to be translated.
        seed: Decides the order.
    """
    distinct = [caption for caption in dict.fromkeys(captions) if len(caption.split()) <= LONGEST_SENTENCE // 2]
    return random.Random(seed).sample(distinct, len(distinct))
