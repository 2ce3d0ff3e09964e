"""Take texts in chunks, so that memory stays flat and a slow source still gets its answers."""

import queue
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import Any, NamedTuple

from ..data.readers.lines import MAX_LINE_CHARACTERS
from ..errors import InputError

CHUNK_LINES = 2048  # are read, sorted by length and translated at a time


class Request(NamedTuple):
    """One text to translate."""

    number: int  # from 1
    text: str
    image: Any
    direction: tuple[int, int] | None  # the indices of the languages, if one was named


def read_requests(
    texts: Iterable[str], images: Iterable[Any] | None, directions: Iterable[tuple[int, int] | None]
) -> Iterator[Request]:
    """Pair each text with its picture and direction, and refuse what does not pair.

    Args:
        texts: Any iterable.
        images: One item for each text, or None.
        directions: At least one item for each text.
    """
    remaining = repeat(None) if images is None else iter(images)
    absent = object()
    number = 0
    for number, (text, direction) in enumerate(zip(texts, directions, strict=False), 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}, not a string. Use an empty one for no text.")
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"Text {number} is longer than {MAX_LINE_CHARACTERS:,} characters. Pass it in parts.")
        image = next(remaining, absent)
        if image is absent:
            raise InputError(f"There are only {number - 1} pictures for the texts. Give one, or none, for each.")
        yield Request(number, text, image, direction)
    if images is not None and any(image is not None for image in remaining):
        raise InputError(f"There are more pictures than the {number} texts. Give one, or none, for each.")


def in_chunks(requests: Iterator[Request], sizes: int | Iterable[int]) -> Iterator[Sequence[Request]]:
    """Runs of requests, each read only when it is wanted.

    Args:
        requests: What to divide.
        sizes: The size of every chunk, or of each in turn without end.
    """
    for size in repeat(sizes) if isinstance(sizes, int) else sizes:
        chunk = list(islice(requests, size))
        if not chunk:
            return
        yield chunk


def growing_sizes() -> Iterator[int]:
    """Chunk sizes that give the first answer at once, and soon reach full speed."""
    size = 1
    while True:
        yield size
        size = min(2 * size, CHUNK_LINES)


class Arrivals:
    """Reads lines ahead in a thread, and so knows how many can be had without waiting.

    Args:
        lines: A source that may block, such as a pipe. Its errors are raised after the lines before them.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._queue: queue.Queue[str | Exception | None] = queue.Queue(CHUNK_LINES)
        self._ready: list[str] = []
        self._end: Exception | None = None
        self._has_ended = False
        self._stdin = sys.stdin  # Held, since Python aborts if it closes this at exit while the thread is reading it.
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def __iter__(self) -> Iterator[str]:
        while self._wait():
            ready = self._ready
            self._ready = []
            yield from ready
        if self._end:
            raise self._end

    def sizes(self) -> Iterator[int]:
        """Chunk sizes: each waits for one line, and counts all that have come."""
        while True:
            yield max(1, self._wait())

    def _wait(self) -> int:
        if not self._ready and not self._has_ended:
            for _ in range(max(1, self._queue.qsize())):
                item = self._queue.get()
                if isinstance(item, str):
                    self._ready.append(item)
                else:
                    self._end = item
                    self._has_ended = True
        return len(self._ready)

    def _read(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                self._queue.put(line)
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
