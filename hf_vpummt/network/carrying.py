"""Take the contents of spans out of a source, and put each into its translation exactly once.

The search writes the slots. Marks, such as tags and brackets, go where the words beside them have gone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..text.token_ids import (
    CLOSING_MARK,
    EOS,
    FIRST_BYTE,
    LAST_BYTE,
    LOOSE_MARK,
    OPENING_MARK,
    PAD,
    SLOT_CONTENT,
)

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


def is_content(input_ids: Tensor) -> Tensor:
    """Which tokens spell a span, [batch, length].

    Args:
        input_ids: [batch, length].
    """
    places = torch.arange(1, input_ids.shape[1] + 1, device=input_ids.device)
    is_byte = (input_ids >= FIRST_BYTE) & (input_ids <= LAST_BYTE)
    last_start = (places * (is_byte & (input_ids >= LOOSE_MARK))).cummax(1).values
    return last_start > (places * ~is_byte).cummax(1).values


class Carried:
    """The spans of a batch.

    Args:
        input_ids: [batch, length], with contents.
        attention_mask: [batch, length], or None.
    """

    def __init__(self, input_ids: Tensor, attention_mask: Tensor | None) -> None:
        real = input_ids != PAD if attention_mask is None else attention_mask.bool()
        spelt = is_content(input_ids)
        self.sources: list[list[int]] = [[] for _ in input_ids]
        self.contents: list[list[Content]] = [[] for _ in input_ids]
        rows = zip(input_ids.tolist(), real.tolist(), spelt.tolist(), self.sources, self.contents, strict=True)
        for ids, are_real, are_spelt, source, contents in rows:
            for token, is_real, is_spelt in zip(ids, are_real, are_spelt, strict=True):
                if is_spelt and token >= LOOSE_MARK:
                    contents.append(Content(len(source), [token]))
                elif is_spelt:
                    contents[-1].ids.append(token)
                elif is_real:
                    source.append(token)
        self.input_ids = _padded(self.sources, input_ids)  # without the contents

    def slots(self) -> list[list[int]]:
        """Each row's slots."""
        return [
            [source[content.place - 1] for content in contents if _has_slot(content)]
            for source, contents in zip(self.sources, self.contents, strict=True)
        ]

    def put_back(self, sequences: Tensor, vectors: Tensor) -> Tensor:
        """The sequences with every span of their sources.

        Args:
            sequences: [batch * sequences for each row, length], each with its start token.
            vectors: [vocabulary, dim], from `word_vectors`.
        """
        rows = sequences.tolist()
        for index, (start, *ids) in enumerate(rows):
            row = index // (len(rows) // len(self.sources))
            if self.contents[row]:
                source = [token for token in self.sources[row] if token != EOS]
                output = [token for token in ids if token not in (EOS, PAD)]
                filled = _Placement(source, output, self.contents[row], vectors).filled()
                rows[index] = [start, *filled, *[EOS] * (EOS in ids)]
        return _padded(rows, sequences)


class _Placement:
    """Where one sentence's spans go."""

    def __init__(self, source: list[int], output: list[int], contents: list[Content], vectors: Tensor) -> None:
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
        partners, opened = {}, []
        for order, content in enumerate(self.contents):
            if content.ids[0] == OPENING_MARK:
                opened.append(order)
            elif content.ids[0] == CLOSING_MARK and opened:
                partners[opened.pop()] = order
        return partners

    def _enclose(self, first: int, second: int, parent: int) -> list[Insertion]:
        """Around the translation of what a pair encloses: within its parent, and clear of its siblings."""
        opener, closer = self.contents[first], self.contents[second]
        free = [place for place, pair in enumerate(self.enclosing) if pair == parent]
        left_out = len(self.source) - closer.place
        if opener.place == 0 and left_out <= self._shares_its_stop():
            places = free[: len(free) - left_out]
        else:
            places = [place for place in self._translations(opener.place, closer.place) if place in free]
        if not places:
            gap = self._gap_after(opener.place)
            return [Insertion(gap, OTHERS, first, opener.ids), Insertion(gap, OTHERS, second, closer.ids)]
        start, end = places[0], places[0] + 1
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
        others = torch.cat([self.cosines[:start], self.cosines[end:], torch.zeros(1, len(self.output))])
        leads = (self.cosines[start:end].amax(0) - others.amax(0)).sort(descending=True)
        count = int((leads.values > max(CLEAR_LEAD, float(leads.values[0]) / 3)).sum())
        return leads.indices[: count if must_lead else max(1, count)].tolist()

    def _shares_its_stop(self) -> bool:
        """Whether both end in the same sign, or in signs that translate each other."""
        return self.cosines.numel() > 0 and len(self.output[-1]) == 1 and bool(self.cosines[-1, -1] > 0.7)


def _has_slot(content: Content) -> bool:
    return content.ids[0] == SLOT_CONTENT and content.place > 0


def _padded(rows: Sequence[list[int]], like: Tensor) -> Tensor:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=PAD).to(like.device)
