"""From a sentence as read to the text that is tokenised, and from tokens back to text as people write it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle

import regex

from .casing import capitalise, lower_case, upper_case
from .items import Case, Sentence, Word
from .scripts import SPACED_LETTER
from .spans import Kind, Part, Span
from .token_ids import BYTE_TOKENS, CLOSING_MARK, FIRST_BYTE, LAST_BYTE, LOOSE_MARK, OPENING_MARK, SLOT_CONTENT
from .words import UNSPACED

TOKEN_NAME = r"<mask>|<0x[0-9A-F]{2}>|<[#@]\d>"  # the tokens that text names

_MARKS = {Kind.OPENING: OPENING_MARK, Kind.CLOSING: CLOSING_MARK, Kind.LOOSE: LOOSE_MARK}
_KINDS = {token: kind for kind, token in _MARKS.items()} | {SLOT_CONTENT: Kind.WORD}
_LETTERS = regex.compile(f"(?:{SPACED_LETTER.pattern})+")
_TAKES_NO_SPACE = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uff20]")
_DIGITS = regex.compile(r"(?<!<[#@]) ?\d+(?:[.,:]\d+)*")
_WORD_START = regex.compile(r"(?<= )\p{Ll}")
_SENTENCE_START = regex.compile(r"(?<=\p{Ll}{2}[.!?] )\p{Ll}")


def to_notation(sentence: Sentence, slots: Mapping[Kind, Sequence[str]], contents: bool = True) -> str:
    """The words, with a slot for each carried number or word, in the order of the slots.

    Args:
        sentence: What was read.
        slots: The tokens that may stand for a number, and for a word.
        contents: Whether to spell each span in byte tokens, which the model does not read. If not, marks are dropped.
    """
    pieces = []
    free = {kind: cycle(names) for kind, names in slots.items()}
    for item in sentence.items:
        if isinstance(item, Word):
            pieces.append(item.text)
            continue
        if not item.is_mark:
            pieces.append(next(free[item.kind]))
        if contents:
            pieces.append(BYTE_TOKENS[_MARKS.get(item.kind, SLOT_CONTENT) - FIRST_BYTE])
            pieces += [BYTE_TOKENS[byte] for byte in item.text.encode(errors="replace")]
    return "".join(pieces).removeprefix(" ")


def split_contents(ids: Sequence[int]) -> Iterator[list[int] | Span]:
    """The runs of ordinary tokens, and the spans between them. A slot gives way to its content.

    Args:
        ids: A sentence's tokens.
    """
    start = 0
    for place, token in enumerate(ids):
        if token in _KINDS:
            yield list(ids[start : max(start, place - (token == SLOT_CONTENT))])
            start = place + 1
            while start < len(ids) and FIRST_BYTE <= ids[start] <= LAST_BYTE and ids[start] not in _KINDS:
                start += 1
            content = bytes(byte - FIRST_BYTE for byte in ids[place + 1 : start])
            yield Span(_KINDS[token], content.decode(errors="replace"))
    yield list(ids[start:])


def without_contents(ids: list[int]) -> list[int]:
    """The tokens that the model reads.

    Args:
        ids: A sentence's tokens, in which bytes spell only spans.
    """
    return [token for token in ids if not FIRST_BYTE <= token <= LAST_BYTE]


def write(parts: Sequence[Part], case: Case | None = None, language: str | None = None) -> str:
    """Join text and spans with the spaces that they need. Spans keep their own case.

    Args:
        parts: Decoded text, with the space before its first word, and spans.
        case: The case to write in. None leaves the text as it is.
        language: The text's language.
    """
    if any(isinstance(part, Span) and not part.is_mark for part in parts):
        parts = [_DIGITS.sub("", part) if isinstance(part, str) else part for part in parts]  # The model made these up.
    parts = _with_whole_words([part for part in parts if part != ""])
    text = ""
    last = None
    is_at_start = True
    for part in parts:
        if isinstance(part, Span):
            text += _space_before(part, text, last) + part.text
            is_at_start &= part.is_mark
            last = part.kind
            continue
        part = _in_case(part, case, language, is_at_start)
        if last is Kind.OPENING:
            part = part.lstrip()
        text += part
        is_at_start &= not any(map(str.isalpha, part))
        last = None
    return text.lstrip()


def _with_whole_words(parts: list[Part]) -> list[Part]:
    """Marks that were put between the pieces of a word move to its end."""
    word_place = None
    for place, part in enumerate(parts):
        if isinstance(part, Span):
            word_place = word_place if part.is_mark else None
            continue
        if word_place is not None and (ending := _LETTERS.match(part)):
            parts[word_place] = f"{parts[word_place]}{ending[0]}"
            parts[place] = part[ending.end() :]
        if parts[place]:
            word_place = place if part[-1].isalpha() else None
    return [part for part in parts if part != ""]


def _space_before(span: Span, text: str, last: Kind | None) -> str:
    leans_back = span.kind is Kind.CLOSING or last is Kind.OPENING or text.endswith(" ")
    follows_hyphen = last is None and text.endswith(("-", "/"))
    return "" if leans_back or follows_hyphen or _TAKES_NO_SPACE.match(text[-1:]) else " "


def _in_case(text: str, case: Case | None, language: str | None, is_at_start: bool) -> str:
    def capitals(pattern: regex.Pattern, text: str) -> str:
        return pattern.sub(lambda letter: capitalise(letter[0], language), text)

    if case is Case.UPPER:
        return upper_case(text, language)
    if case is Case.LOWER and is_at_start:
        return _at_first_letter(text, lambda rest: lower_case(rest[:1], language) + rest[1:])
    if case is Case.TITLE:
        text = capitals(_WORD_START, text)
    if case in (Case.TITLE, Case.SENTENCE):
        text = capitals(_SENTENCE_START, text)
        if is_at_start:
            text = _at_first_letter(text, lambda rest: capitalise(rest, language))
    return text


def _at_first_letter(text: str, change: Callable[[str], str]) -> str:
    start = len(text) - len(text.lstrip(" ¿¡.-"))
    return text[:start] + change(text[start:])
