"""The spans of a batch: out of the sources before a search, and into the sequences after it."""

from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

from ..text.placement import put_back, slots_of, take_out_contents
from ..text.token_ids import (
    EOS,
    FIRST_BYTE,
    LAST_BYTE,
    LOOSE_MARK,
    PAD,
)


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
        pairs = zip(input_ids.tolist(), real.tolist(), strict=True)
        rows = [take_out_contents(compress(ids, is_real)) for ids, is_real in pairs]
        self.sources = [source for source, _ in rows]
        self.contents = [contents for _, contents in rows]
        self.input_ids = _padded(self.sources, input_ids)  # without the contents

    def slots(self) -> list[list[int]]:
        """Each row's slots."""
        return list(map(slots_of, self.sources, self.contents))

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
                filled = put_back(self.sources[row], ids, self.contents[row], vectors.numpy())
                rows[index] = [start, *filled, *[EOS] * (EOS in ids)]
        return _padded(rows, sequences)


def _padded(rows: Sequence[list[int]], like: Tensor) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows], dtype=torch.long, device=like.device)
