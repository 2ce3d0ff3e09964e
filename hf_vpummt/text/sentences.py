"""Cut lines into pieces of the size that a model has learned from, and join their translations."""

from collections.abc import Callable, Iterator, Sequence

import regex

# A full stop ends no sentence after a short capitalised word, such as "Mrs.", or before a lower-case one.
_SENTENCE_END = regex.compile(
    r"""(?<=(?:(?<!\b\p{Lu}\p{Ll}{0,2}|\b\p{L})\.|[!?؟۔।])["'”’»)]*) (?=\P{Ll})"""
    r"|(?<=[。！？][”』」）]*+) ?(?![”』」）。！？]|$)"
)
_CUTS = [regex.compile(pattern) for pattern in (r"[,;:،؛] |[，、；：]", " ", r"\X")]  # from the best to the worst
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、]$")


def split_sentences(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(line) if sentence]


def split_until(fits: Callable[[str], bool], sentence: str) -> Iterator[str]:
    """Halve an over-long sentence again and again, at a comma or else a space near its middle."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    middle = len(sentence) // 2
    places = ([cut.end() for cut in pattern.finditer(sentence)] for pattern in _CUTS)
    central = ([place for place in found if abs(place - middle) < middle / 2] for found in places)
    cut = min(next(filter(None, central), [middle]), key=lambda place: abs(place - middle))
    for half in sentence[:cut].strip(), sentence[cut:].strip():
        if half:
            yield from split_until(fits, half)


def join_sentences(sentences: Sequence[str]) -> str:
    return "".join(text if _UNSPACED.search(text) else f"{text} " for text in sentences if text).rstrip()
