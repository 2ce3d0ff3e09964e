"""Take the contents of spans out of a source, and put each into its translation exactly once.

The search writes the slots. Marks, such as tags and brackets, go where the words beside them have gone.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .token_ids import CLOSING_MARK, EOS, FIRST_BYTE, LAST_BYTE, LOOSE_MARK, OPENING_MARK, PAD, SLOT_CONTENT

CLEAR_LEAD = 0.1  # in cosine, for an output token to translate some source tokens and not the others
NEIGHBOURS = 3  # tokens that tell where a span goes
CLOSERS, OTHERS, OPENERS, SLOTS = range(4)  # the order in one gap between tokens


class Content(NamedTuple):
    """One span of a source."""

    place: int  # the number of tokens before it, its slot included
    ids: list[int]  # its kind, then its bytes


class Insertion(NamedTuple):
    """Tokens to put into a translation. Insertions sort into their order."""

    gap: int
    rank: int
    order: int
    ids: list[int]


def take_out_contents(ids: Iterable[int]) -> tuple[list[int], list[Content]]:
    """The tokens that the model reads, and the spans that it does not.

    Args:
        ids: A sentence's tokens, without padding.
    """
    source: list[int] = []
    contents: list[Content] = []
    is_spelling = False
    for token in ids:
        if LOOSE_MARK <= token <= LAST_BYTE:
            contents.append(Content(len(source), [token]))
            is_spelling = True
        elif is_spelling and FIRST_BYTE <= token <= LAST_BYTE:
            contents[-1].ids.append(token)
        else:
            source.append(token)
            is_spelling = False
    return source, contents


def slots_of(source: list[int], contents: list[Content]) -> list[int]:
    """The slots that a translation owes.

    Args:
        source, contents: From `take_out_contents`.
    """
    return [source[content.place - 1] for content in contents if _has_slot(content)]


def put_back(source: list[int], output: list[int], contents: list[Content], vectors: np.ndarray) -> list[int]:
    """A translation with every span of its source, and without its end token.

    Args:
        source, contents: From `take_out_contents`.
        output: What the search wrote, without the start token.
        vectors: [vocabulary, dim], from `word_vectors`.
    """
    source = [token for token in source if token != EOS]
    output = [token for token in output if token not in (EOS, PAD)]
    return _Placement(source, output, contents, vectors).filled()


class _Placement:
    """Where one sentence's spans go."""

    def __init__(self, source: list[int], output: list[int], contents: list[Content], vectors: np.ndarray) -> None:
        self.source = source
        self.contents = contents
        self.owed = [content for content in contents if _has_slot(content)]
        slots = {source[content.place - 1] for content in self.owed}
        self.output: list[list[int]] = []  # each token, and any content that follows it
        for token in output:
            content = next((content for content in self.owed if source[content.place - 1] == token), None)
            if content:
                self.owed.remove(content)
                self.output.append([token, *content.ids])
            elif token not in slots:
                self.output.append([token])
        self.cosines = vectors[source] @ vectors[[ids[0] for ids in self.output]].T  # [source, output]
        self.enclosing = [-1] * len(self.output)  # the innermost pair of marks around each output token

    def filled(self) -> list[int]:
        insertions = [Insertion(gap, SLOTS, 1, ids) for gap, ids in enumerate(self.output)]
        for content in self.owed:  # The search dropped these.
            ids = [self.source[content.place - 1], *content.ids]
            insertions.append(
                Insertion(self._gap_for_slot(content.place), SLOTS, content.place - len(self.source), ids)
            )
        partners = self._partners()
        parents = [-1]
        for order, content in enumerate(self.contents):
            if order in partners:
                insertions += self._enclose(order, partners[order], parents[-1])
                parents.append(order)
            elif order in partners.values():
                parents.pop()
            elif not _has_slot(content):
                insertions.append(self._lone_mark(order))
        return [token for insertion in sorted(insertions) for token in insertion.ids]

    def _partners(self) -> dict[int, int]:
        partners = {}
        opened = []
        for order, content in enumerate(self.contents):
            if content.ids[0] == OPENING_MARK:
                opened.append(order)
            elif content.ids[0] == CLOSING_MARK and opened:
                partners[opened.pop()] = order
        return partners

    def _enclose(self, first: int, second: int, parent: int) -> list[Insertion]:
        """Around the translation of what a pair encloses: within its parent, and clear of its siblings."""
        opener = self.contents[first]
        closer = self.contents[second]
        free = [place for place, pair in enumerate(self.enclosing) if pair == parent]
        left_out = len(self.source) - closer.place
        if opener.place == 0 and left_out <= self._shares_its_stop():
            places = free[: len(free) - left_out]
        else:
            places = [place for place in self._translations(opener.place, closer.place) if place in free]
        if not places:
            gap = self._gap_after(opener.place)
            return [Insertion(gap, OTHERS, first, opener.ids), Insertion(gap, OTHERS, second, closer.ids)]
        start = places[0]
        end = places[0] + 1
        for place in places[1:]:
            wider = min(start, place), max(end, place + 1)
            if set(self.enclosing[wider[0] : wider[1]]) == {parent}:
                start, end = wider
        self.enclosing[start:end] = [first] * (end - start)
        return [Insertion(start, OPENERS, first, opener.ids), Insertion(end, CLOSERS, second, closer.ids)]

    def _lone_mark(self, order: int) -> Insertion:
        place, ids = self.contents[order]
        if place == 0:
            return Insertion(0, CLOSERS, order - len(self.contents), ids)
        if place == len(self.source):
            return Insertion(len(self.output), CLOSERS, order, ids)
        is_opener = ids[0] == OPENING_MARK
        return Insertion(self._gap_for_slot(place) if is_opener else self._gap_after(place), OTHERS, order, ids)

    def _gap_after(self, place: int) -> int:
        """After the translation of the nearest word before a place."""
        is_last = place >= len(self.source) - self._shares_its_stop()
        for before in range(place - 1, max(place - 1 - NEIGHBOURS, -1), -1):
            if not is_last and (found := self._translations(before, before + 1, must_lead=True)):
                return found[0] + 1
        return 0 if place == 0 else len(self.output) - self._shares_its_stop()

    def _gap_for_slot(self, place: int) -> int:
        """Before the translation of the nearest word after a place or, failing that, before it."""
        words = len(self.source) - self._shares_its_stop()
        for neighbour in [*range(place, place + NEIGHBOURS), *range(place - 2, place - 2 - NEIGHBOURS, -1)]:
            if 0 <= neighbour < words and (found := self._translations(neighbour, neighbour + 1, must_lead=True)):
                return found[0]
        return 0 if place <= 1 else len(self.output) - self._shares_its_stop()

    def _translations(self, start: int, end: int, must_lead: bool = False) -> list[int]:
        """The places of the output tokens that translate some source tokens, the surest first."""
        if start >= end or not self.output:
            return []
        others = self.cosines[:start].max(0, initial=0).clip(min=self.cosines[end:].max(0, initial=0))
        leads = self.cosines[start:end].max(0) - others
        count = int((leads > max(CLEAR_LEAD, float(leads.max()) / 3)).sum())
        return (-leads).argsort(kind="stable")[: count if must_lead else max(1, count)].tolist()

    def _shares_its_stop(self) -> bool:
        """Whether both end in the same sign, or in signs that translate each other."""
        return self.cosines.size > 0 and len(self.output[-1]) == 1 and bool(self.cosines[-1, -1] > 0.7)


def _has_slot(content: Content) -> bool:
    return content.ids[0] == SLOT_CONTENT and content.place > 0
