"""Cut lines into pieces of the size that a model has learned from, and join their translations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import regex
import sentencex

from .spans import Kind, verbatim_spans

# The library leaves out the stops of some scripts, such as Khmer's. Unicode does not call Tibetan's shad a stop.
_AFTER_OTHER_STOP = regex.compile(r"(?<=[[\p{STerm}\u0f0d]--[.!?]] )", regex.VERSION1)
_INNER_STOP = regex.compile(r"[\p{STerm}…\u0f0d].")
_UNSPACED_STOP = regex.compile(r"(?<![\w./@-])(\p{L}{2,})[.!?](?!(?:com|net|org)\b)(?=(\p{Ll}+)(?![\w/@]|\.\w))")
_ENCLOSED = regex.compile(r"""\s*[\p{Ps}\p{QMark}](.+)[\p{Pe}\p{QMark}]\s*""")
_OPENING_TAGS = regex.compile(r"(?r)(?:<(?!/|br\b)[^<>]*>|\{\\[^{}]*\})*$")
_SHORT_LAST_WORD = regex.compile(r"(?r)\b(\p{L}{1,7})\. $")
_CUTS = [regex.compile(pattern) for pattern in (r"[,;:،؛] |[，、；：]", " ", r"\X")]  # from the best to the worst
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、]$")


def split_sentences(line: str, language: str | None = None, knows: Callable[[str], bool] | None = None) -> list[str]:
    """The sentences of a line.

    Args:
        line: Text with single spaces and no line break.
        language: Its code, which chooses the library's abbreviations.
        knows: Whether the model knows a word. That tells a word from an abbreviation, and from an address.
    """
    if not _INNER_STOP.search(line):
        return [line] if line else []
    if knows:
        line = _UNSPACED_STOP.sub(lambda found: found[0] + " " * (knows(found[1]) and knows(found[2])), line)
    starts = [0]
    for start in _starts(_without_verbatim(line), language or "en"):
        start -= len(_OPENING_TAGS.search(line, 0, start)[0])
        if not (knows and _follows_abbreviation(line[starts[-1] : start], line[start:], knows)):
            starts.append(start)
    sentences = (line[start:end].strip() for start, end in pairwise([*starts, len(line)]))
    return [sentence for sentence in sentences if sentence]


def _without_verbatim(line: str) -> str:
    """The line at the same length, with letters for addresses and placeholders, and spaces for tags."""
    for start, end, kind in verbatim_spans(line):
        line = line[:start] + ("x" if kind is Kind.WORD else " ") * (end - start) + line[end:]
    return line


def _starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first starts. The library keeps a quotation whole, even if it is all there is."""
    starts = {found.start() for found in _AFTER_OTHER_STOP.finditer(text)}
    for boundary in sentencex.get_sentence_boundaries(language, text):
        start = boundary["start_index"]
        starts.add(start)
        if enclosed := _ENCLOSED.fullmatch(boundary["text"]):
            starts.update(start + enclosed.start(1) + inner for inner in _starts(enclosed[1], language))
    return sorted(start for start in starts if text[:start].strip())


def _follows_abbreviation(before: str, after: str, knows: Callable[[str], bool]) -> bool:
    """A short word that the model does not know is one, if what follows does not start as the sentence did."""
    last = _SHORT_LAST_WORD.search(before)
    goes_on = after[:1].isdecimal() or (after[:1].islower() and not before[:1].islower())
    return bool(last) and goes_on and not knows(last[1])


def split_until(fits: Callable[[str], bool], sentence: str) -> Iterator[str]:
    """Halve an over-long sentence again and again, at a comma or else a space near its middle.

    Args:
        fits: Whether a text is short enough.
        sentence: What to cut. No span is cut, unless it is all there is.
    """
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    middle = len(sentence) // 2
    spans = [range(start + 1, end) for start, end, _ in verbatim_spans(sentence)]

    def is_free(place: int) -> bool:
        return not any(place in span for span in spans)

    places = (filter(is_free, (cut.end() for cut in pattern.finditer(sentence))) for pattern in _CUTS)
    central = ([place for place in found if abs(place - middle) < middle / 2] for found in places)
    edges = [edge for span in spans for edge in (span.start - 1, span.stop) if 0 < edge < len(sentence)]
    cut = min(next(filter(None, central), edges or [middle]), key=lambda place: abs(place - middle))
    for half in sentence[:cut].strip(), sentence[cut:].strip():
        if half:
            yield from split_until(fits, half)


def join_sentences(sentences: Sequence[str]) -> str:
    """Sentences in a row, with a space between them unless their script has none.

    Args:
        sentences: Empty ones are left out.
    """
    return "".join(text if _UNSPACED.search(text) else f"{text} " for text in sentences if text).rstrip()
