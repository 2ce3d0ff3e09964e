"""Split sentences of any script into words, with no list of languages."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import regex
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
TIE = "‿"  # stands for a space inside a phrase that is one token
_LETTERS = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\u200c\u200d])+"
# A run of an unspaced script, a word, or any other character. The last two keep the space before them.
WORD_PATTERN = rf"[{UNSPACED}]+| ?{_LETTERS}(?:[-'’{TIE}]{_LETTERS})*| ?[^ {UNSPACED}]| "

_WORD = regex.compile(WORD_PATTERN)
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_KANA_OR_SOUTHEAST_ASIAN = regex.compile(r"\P{Han}")


def split_words(texts: Sequence[str]) -> list[list[str]]:
    """Words that join back into " " + text. Unspaced scripts are segmented by what `texts` themselves show.

    Args:
        texts: Sentences of one language.
    """
    chunks = {chunk for text in texts for chunk in text.split(" ")}
    words_of = {chunk: _WORD.findall(" " + chunk) for chunk in chunks}  # No word crosses a space.
    if any(map(_UNSPACED_RUN.search, chunks)):
        segment = _learn_segmenter([run for text in texts for run in _UNSPACED_RUN.findall(text)])
        pieces = cache(lambda word: segment(word) if _UNSPACED_RUN.match(word) else [word])
        words_of = {chunk: list(chain.from_iterable(map(pieces, words))) for chunk, words in words_of.items()}
    return [list(chain.from_iterable(map(words_of.__getitem__, text.split(" ")))) for text in texts]


def _learn_segmenter(runs: list[str]) -> Callable[[str], list[str]]:
    characters = "".join(runs)
    if len(_KANA_OR_SOUTHEAST_ASIAN.findall(characters)) < 0.05 * len(characters):
        import rjieba  # Its dictionary is slow to load.

        return lambda run: rjieba.cut(run, False)
    segmenter = Tokenizer(models.BPE())
    segmenter.pre_tokenizer = pre_tokenizers.UnicodeScripts()
    size = len(set(characters)) + min(len(characters) // 150, 8000)
    trainer = trainers.BpeTrainer(vocab_size=size, min_frequency=5, max_token_length=7, show_progress=False)
    segmenter.train_from_iterator(runs, trainer)
    return lambda run: segmenter.encode(run).tokens
