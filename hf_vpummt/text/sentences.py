"""Cut lines into pieces of the size that a model has learned from, and join their translations."""

from collections.abc import Callable, Iterator, Sequence

import regex
import sentencex

# The library leaves out the stops of some scripts, such as Khmer's. Unicode does not call Tibetan's shad a stop.
_AFTER_OTHER_STOP = regex.compile(r"(?<=[[\p{STerm}\u0f0d]--[.!?]] )", regex.VERSION1)
_CUTS = [regex.compile(pattern) for pattern in (r"[,;:،؛] |[，、；：]", " ", r"\X")]  # from the best to the worst
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、]$")


def split_sentences(line: str, language: str | None = None) -> list[str]:
    """The sentences of a line.

    Args:
        line: Text with no line break.
        language: Its code, which chooses the abbreviations that end no sentence.
    """
    segments = sentencex.segment(language or "en", line)
    sentences = (sentence.strip() for segment in segments for sentence in _AFTER_OTHER_STOP.split(segment))
    return [sentence for sentence in sentences if sentence]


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
