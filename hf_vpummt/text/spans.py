"""What is carried through a translation as it is: numbers, addresses, placeholders, markup and emoji."""

import unicodedata
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import regex


class Kind(Enum):
    """The model reads and writes a slot for a number or a word. It never sees a mark."""

    NUMBER = auto()
    WORD = auto()
    OPENING = auto()  # leans on the next word
    CLOSING = auto()  # leans on the last word
    LOOSE = auto()


class Span(NamedTuple):
    """Text that must come out exactly once."""

    kind: Kind
    text: str

    @property
    def is_mark(self) -> bool:
        """Whether it stands between words, and not for one."""
        return self.kind not in (Kind.NUMBER, Kind.WORD)


Part = str | Span

_START = r"(?<![A-Za-z0-9_])"
_END = r"(?![A-Za-z0-9_])"
_PATH = r"""(?:[^\s<>"()\p{Pi}\p{Pf}\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,99}\))*(?<![\p{Term}'*\]])"""
_HOST = r"[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}"
_ADDRESS = (
    rf"{_START}(?:(?i:[a-z]{{2,10}}://|www\.|mailto:){_PATH}"
    rf"|[A-Za-z0-9._%+-]{{1,64}}@{_HOST}\.[A-Za-z]{{2,24}}"
    # After any other full stop, a capital starts a sentence.
    rf"|{_HOST}(?<![0-9]|\b[A-Za-z])\.(?:[a-z][a-z0-9]{{1,23}}|COM|NET|ORG|Com|Org){_END}(?:(?::\d+)?/{_PATH})?)"
)
_PLACEHOLDER = (
    r"\$?\{\{[^{}]{0,200}\}\}|[$%]?\{(?!\\)[^{}]{0,200}\}|`[^`\s][^`]{0,200}`|&#?\w{2,8};"
    rf"|(?<!\d)%(?:\d\$|\(\w+\))?[-+0-9.]{{0,5}}(?:[sdifx@]|l[du]){_END}|%[A-Z_]{{2,40}}%"
    rf"|{_START}(?:[$@#]\p{{L}}\w*|[A-Za-z0-9]+(?:_[A-Za-z0-9]+)+|~?(?:/[\w.-]*\w){{2,}})"
)
_TAG = r"(?!<mask>)</?[A-Za-z][^<>]{0,500}>|</?\d{1,2}>|<!--.{0,500}?-->|\{\\[^{}]{0,200}\}|\\[Nn]|\]\([^\s()]{1,500}\)"
_EMOJI = r"(?:(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|.\ufe0f\u20e3)\X)+|(?<!\S)[:;]-?[()DP](?!\S)"
_SUBTITLE_TIMES = r"^[\d:.,]{5,13} --> \d.*"
_VERBATIM = regex.compile(rf"(?P<tag>{_TAG})|(?P<loose>{_EMOJI})|(?P<word>{_SUBTITLE_TIMES}|{_ADDRESS}|{_PLACEHOLDER})")

_NUMBER = (
    r"(?:(?<![\w.])[-+−±~≈<>≤≥#№]{1,2})?(?:\p{Sc} ?)?(?:(?<!\S)\.)?\d+"
    r"(?:[.,:/×x'’٫٬−–-]\p{Sc}?\d+| \d{3}(?![\d\p{L}]))*"
    r"(?: ?(?:[%‰٪]|\p{Sc}(?! ?\d)|°[CF]?)|\+|[½¼¾²³]|[A-Za-z]{1,3}(?![A-Za-z]))?|\p{No}"
)
# Such as A4, COVID-19, v2.1 and U.S.
_CODE = rf"{_START}(?:(?:[A-Za-z]+|[A-Z]+-|\d+[A-Za-z]+(?<!x))\d[A-Za-z0-9]*(?:\.\d+)*|(?:[A-Z]\.){{2,}})"
_SINGLE_QUOTE = r"(?<!\w)['‘](?=\w.{0,200}?['’](?!\w))|['’](?!\w)(?<=(?<!\w)['‘](?:\w['’]\w|[^'’]){1,200}.)"
_MARK = rf"""[\p{{Ps}}\p{{Pe}}"“”«»‹›]|\*+|_+|~~|{_SINGLE_QUOTE}"""
_BULLET = r"^[\p{Pd}•·>#]+(?= )|^\p{Pd}(?=\p{L})"
_SIGNS = regex.compile(rf"(?P<word>{_CODE})|(?P<number>{_NUMBER})|(?P<loose>{_BULLET})|(?P<mark>{_MARK})")

# Most sentences have only letters, spaces and plain punctuation. They are not searched.
_MAY_HAVE_SPANS = regex.compile(r"[^\p{L}\p{M} ,.،。，-]|\.[A-Za-z]|^-")


def find_spans(text: str, find_terms: Callable[[str], list[Part]] | None = None) -> list[Part]:
    """Cut a text into its spans and the text between them.

    Args:
        text: One line, with single spaces.
        find_terms: Does the same for a glossary's terms, which may hold a number but are never part of an address.
    """
    if not _MAY_HAVE_SPANS.search(text):
        return find_terms(text) if find_terms else [text]
    parts = _cut(text, _VERBATIM, [text])
    if find_terms:
        parts = [found for part in parts for found in (find_terms(part) if isinstance(part, str) else [part])]
    # The signs are sought in the whole line, as a quotation mark's role depends on what stands around it.
    return _cut("".join(part if isinstance(part, str) else _FILLER for part in parts), _SIGNS, parts)


def verbatim_spans(text: str) -> Iterator[tuple[int, int, Kind]]:
    """The start, end and kind of each span whose full stops end no sentence.

    Args:
        text: One line.
    """
    if _MAY_HAVE_SPANS.search(text):
        for found in _VERBATIM.finditer(text):
            yield found.start(), found.end(), _kind(found)


_FILLER = "ǁ"  # a letter of no language's words, which holds a span's place


def _cut(text: str, pattern: regex.Pattern, parts: list[Part]) -> list[Part]:
    """Cut the strings among `parts`. `text` is all the parts in a row, with one character for each span."""
    result: list[Part] = []
    start = 0
    for part in parts:
        if isinstance(part, Span):
            result.append(part)
            start += 1
            continue
        end = start + len(part)
        for found in pattern.finditer(text, start):
            if found.end() > end:
                break
            result += [text[start : found.start()], Span(_kind(found), found[0])]
            start = found.end()
        result.append(text[start:end])
        start = end
    return [part for part in result if part]


def _kind(found: regex.Match) -> Kind:
    text = found[0]
    if found.lastgroup in ("number", "word", "loose"):
        return Kind[found.lastgroup.upper()]
    if text.startswith(("</", "]")) or unicodedata.category(text[0]) == "Pe":
        return Kind.CLOSING
    if found.lastgroup == "tag":
        is_alone = text.endswith(("/>", "-->")) or regex.match(r"(?i)<(br|hr|img)\b|\\", text)
        if text[0] != "{":
            return Kind.LOOSE if is_alone else Kind.OPENING
    elif unicodedata.category(text[0]) == "Ps":
        return Kind.OPENING
    before = found.string[: found.start()]
    after = found.string[found.end() :]
    is_free_before = bool(regex.search(r"(?r)(?:^|[ \p{Ps}])[\"*_]*$", before[-4:]))
    is_free_after = bool(regex.match(r"[\"*_]*(?:$|[ \p{Pe}\p{Term}])", after[:4]))
    if is_free_before != is_free_after:
        return Kind.OPENING if is_free_before else Kind.CLOSING
    if is_free_before:
        return Kind.LOOSE
    is_second = unicodedata.category(text[0]) == "Pf" or before.count(text) % 2
    return Kind.CLOSING if is_second else Kind.OPENING
