"""SubRip, WebVTT, SubViewer and SubStation files.

Cues are replaced where they stand. A subtitle library would renumber them, and drop their settings and notes.
"""

from bisect import bisect
from itertools import islice
from pathlib import Path

import regex

from ...data.readers.lines import read_lines
from .base import TextDocument

RECOGNISED_WITHIN_LINES = 200

_TIME = r"(?:\d+:)?\d\d?:\d\d[.,]\d+"
_TIMES = rf"[ \t]*{_TIME}(?:[ \t]*-->[ \t]*|,){_TIME}"
_EVENT = r"Dialogue:(?:[^,\r\n]*,){9}"
_FIRST_CUE = regex.compile(f"{_TIMES}|{_EVENT}")
_BREAK = r"(?>\r\n?|\n)"
_LINE = rf"(?!{_TIMES}|\d+[ \t]*{_BREAK}{_TIMES})[ \t]*\S[^\r\n]*"  # of a cue, even if no blank line follows it
_CUE = regex.compile(
    rf"(?<![^\r\n])(?:{_TIMES}[^\r\n]*{_BREAK}(?P<text>{_LINE}(?:{_BREAK}{_LINE})*)"
    rf"|{_EVENT}(?![^\r\n]*\\p[1-9])(?P<text>[^\r\n]+))"  # `\p` starts a drawing.
)
# A break that only wraps a sentence: not after its end, nor before another speaker's dash.
_WRAP = regex.compile(rf"(?<![\p{{STerm}}♪]\p{{QMark}}?(?:<[^<>]*>)* *)(?:{_BREAK}|\\N)(?! *(?:<[^<>]*>)*\p{{Pd}})")
_ANY_BREAK = regex.compile(rf"{_BREAK}|\\N")
_PLACE_TO_WRAP = regex.compile(r" (?![^<{]*[>}])")


def has_subtitles(path: str | Path, encoding: str) -> bool:
    """Whether a file holds cues, whatever its name.

    Args:
        path: A text file.
        encoding: Its encoding, unless it has a byte-order mark.
    """
    return any(map(_FIRST_CUE.match, islice(read_lines(path, encoding), RECOGNISED_WITHIN_LINES)))


class Subtitles(TextDocument):
    """Each cue is one text. Lines that only wrap a sentence are joined, and its translation is wrapped again.

    Args:
        path: The file.
        encoding: Its encoding, unless it has a byte-order mark.
    """

    def __init__(self, path: str | Path, encoding: str) -> None:
        super().__init__(path, encoding)
        line_starts = [0, *(found.end() for found in regex.finditer(_BREAK, self.content))]
        for cue in _CUE.finditer(self.content):
            text = _ANY_BREAK.sub("\n", _WRAP.sub(" ", cue["text"]))
            self.add(text, bisect(line_starts, cue.start("text")), *cue.span("text"))

    def format(self, translation: str, original: str) -> str:
        breaks = _ANY_BREAK.findall(original)
        lines = [line for line in translation.split("\n") if line]  # A blank one would end the cue.
        for _ in range(len(breaks) + 1 - len(lines)):
            longest = lines.index(max(lines, key=len))
            lines[longest : longest + 1] = _halves(lines[longest])
        return (breaks[0] if breaks else " ").join(lines)


def _halves(line: str) -> list[str]:
    places = [found.start() for found in _PLACE_TO_WRAP.finditer(line)]
    if not places:
        return [line]
    cut = min(places, key=lambda place: abs(place - len(line) / 2))
    return [line[:cut], line[cut + 1 :]]
