"""Give a lesson's new words tokens of their own. The old tokens keep their ids and their embeddings."""

from collections import Counter

import torch
from torch import nn
from torch.nn.functional import normalize

from ..configuration_vpummt import FORMAT_VERSION
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..text.analysis import MIN_COUNT
from ..text.casing import lower_case
from ..text.reading import Reading
from ..text.vocabulary import COMMON_COUNT, LEARNED_COUNT, LONG_STEM
from ..text.words import TIE
from ..tokenization_vpummt import VPUMMTTokenizer
from .lesson import ENOUGH_SENTENCES, Lesson
from .words import Tokens, Words

MIXED_WORDS = 6  # A new word starts as a mixture of this many, so that it looks like a word but like none of them.


def grow_tokenizer(tokenizer: VPUMMTTokenizer, lesson: Lesson) -> list[tuple[Tokens, ...]]:
    """Add the lesson's letters, words and phrases, and return each entry's tokens in each language.

    Args:
        tokenizer: It is changed in place.
        lesson: What will be taught.
    """
    entries = [[row.texts[lang] for row in lesson.entries] for lang in (0, 1)]
    sentences = [[row.texts[lang] for row in lesson.sentences] for lang in (0, 1)]
    texts = [entries[lang] + sentences[lang] + lesson.captions[lang] for lang in (0, 1)]
    tokenizer.add_pieces(list(map(_new_letters, tokenizer.readings.all, texts)))

    spelt = list(map(_spelt, tokenizer.readings.all, entries))
    pieces = []
    for lang, reading in enumerate(tokenizer.readings.all):
        seen = _unknown_words(reading, sentences[lang])
        if len(sentences[lang]) >= ENOUGH_SENTENCES:  # Among many, one sentence is too little to learn a token from.
            seen = Counter({word: count for word, count in seen.items() if count > 1})
        seen += {word: n for word, n in _unknown_words(reading, lesson.captions[lang]).items() if n >= MIN_COUNT}
        # A word that was only seen in a sentence is not yet one that the model has learned.
        own = {word: min(count, LEARNED_COUNT - 1) for word, count in seen.items()}
        own = {word: count for word, count in own.items() if not stem_of(tokenizer, reading, word)}
        listed = set(spelt[lang])
        for word in spelt[lang]:
            stem = stem_of(tokenizer, reading, word)
            is_inflected = stem and stem not in listed and reading.counts[stem] < 3 * COMMON_COUNT
            own[stem if stem and is_inflected else word] = LEARNED_COUNT
        pieces.append(own)
    tokenizer.add_pieces(pieces)
    split = tokenizer.backend_tokenizer.model.tokenize
    return [tuple(tuple(token.id for token in split(word)) for word in pair) for pair in zip(*spelt, strict=True)]


@torch.no_grad()
def grow_model(model: VPUMMTForConditionalGeneration, tokenizer: VPUMMTTokenizer, old_size: int) -> None:
    """Give the model an embedding for each new token, and offsets with which to read any token anew.

    Args:
        model: It is changed in place. It may not write a new token until `allow` says so.
        tokenizer: Its grown tokenizer.
        old_size: How many tokens that had before.
    """
    embeddings = model.encoder.embeddings
    if embeddings.source_offsets is None:
        embeddings.source_offsets = nn.Embedding.from_pretrained(torch.zeros_like(embeddings.tokens.weight), False)
        model.config.use_source_offsets = True
        model.config.format_version = FORMAT_VERSION  # An older program would pass over the offsets.
    if len(tokenizer) > model.config.vocab_size:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    embeddings.vocabularies[:, old_size:] = False
    embeddings.output_bias[:, old_size:] = 0
    words = Words(model, tokenizer)
    table = embeddings.tokens.weight
    is_new = torch.arange(len(table)) >= old_size
    for lang in 0, 1:
        known = (words.is_content(lang) & ~is_new & (words.counts[lang] >= LEARNED_COUNT)).nonzero()[:, 0]
        new = (is_new & (words.counts[lang] > 0)).nonzero()[:, 0]
        centre = table[known].mean(0)
        spread = (table[known] - centre).norm(dim=1).mean()
        mixtures = (table[known[torch.randint(len(known), (len(new), MIXED_WORDS))]] - centre).sum(1)
        table[new] = centre + spread * normalize(mixtures + 0.5 * spread * normalize(torch.randn_like(mixtures)))
        embeddings.output_bias[lang, new] = embeddings.output_bias[lang, known].min().clamp(min=1)


def _new_letters(reading: Reading, texts: list[str]) -> dict[str, int]:
    """Those of the language's own scripts."""
    chunks = {chunk for text in texts for chunk in text.split()}
    letters = {letter for chunk in chunks for letter in reading.alphabet.fold(chunk) if letter.isalpha()}
    letters |= {lower_case(letter, reading.language) for letter in letters}
    new = [letter for letter in sorted(letters) if len(letter) == 1 and not reading.vocabulary.can_read(letter)]
    return {letter: 1 for letter in new if reading.alphabet.has_script_of(letter)}


def _spelt(reading: Reading, entries: list[str]) -> list[str]:
    """Each entry as one piece. A new word keeps its capital, unless the list gives every word one."""
    keeps_capitals = reading.vocabulary.spells_with_capitals or any(entry[0].islower() for entry in entries)
    pieces = []
    for entry in entries:
        words = reading.words(entry)
        if keeps_capitals:
            words = [word if word.text in reading.counts else reading.vocabulary.as_typed(word) for word in words]
        first, *others = (word.text for word in words)
        pieces.append(first + "".join(others).replace(" ", TIE))
    return pieces


def _unknown_words(reading: Reading, texts: list[str]) -> Counter[str]:
    words = (word for text in texts for word in reading.words(text))
    return Counter(word.text for word in words if word.text.startswith(" ") and not (word.is_known or word.is_foreign))


def stem_of(tokenizer: VPUMMTTokenizer, reading: Reading, word: str) -> str | None:
    """The word's first token, if it is one of the language's tokens or a stem with a common ending.

    Args:
        tokenizer: The model's.
        reading: That of the word's language.
        word: As it was read, with any space before it.
    """
    stem, *endings = (token.value for token in tokenizer.backend_tokenizer.model.tokenize(word))
    if stem not in reading.counts or len(endings) > 1:
        return None
    if endings and (len(stem) < LONG_STEM or reading.counts.get(endings[0], 0) < COMMON_COUNT):
        return None
    return stem
