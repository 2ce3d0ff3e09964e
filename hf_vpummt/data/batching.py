"""Tokenised sentences, and the batches that objectives make of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.token_ids import PAD

# CPU kernels are compiled for each shape, so keep the shapes few.
ROWS_MULTIPLE = 8
LENGTH_MULTIPLE = 4


class Sentences:
    """One language's token ids, and the names of their pictures.

    Args:
        ids: Each sentence's, ending in EOS.
        images: Each sentence's picture name, or None.
    """

    def __init__(self, ids: Sequence[Sequence[int] | np.ndarray], images: Sequence[str | None] | None = None) -> None:
        self.lengths = torch.tensor([len(sentence) for sentence in ids], dtype=torch.long)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.tokens = torch.from_numpy(np.fromiter(chain.from_iterable(ids), np.int64))
        self.images = np.array([None] * len(ids) if images is None else images, dtype=object)

    def __len__(self) -> int:
        return len(self.lengths)

    def __add__(self, other: "Sentences") -> "Sentences":
        ids = [row.numpy() for part in (self, other) for row in part.tokens.split(part.lengths.tolist())]
        return Sentences(ids, [*self.images, *other.images])

    def padded(self, rows: Tensor) -> Tensor:
        """Some sentences, as [rows, length].

        Args:
            rows: Which ones.
        """
        offsets = torch.arange(int(self.lengths[rows].max()))
        inside = offsets < self.lengths[rows, None]
        return self.tokens[(self.starts[rows, None] + offsets) * inside].where(inside, PAD)

    def token_counts(self, vocab_size: int) -> Tensor:
        """How often each token occurs.

        Args:
            vocab_size: The length of the result.
        """
        return self.tokens.bincount(minlength=vocab_size)


def shuffled_rows(size: int, start: int, count: int, seed: Sequence[int]) -> Tensor:
    """A stretch of an endless run of shuffled epochs.

    Args:
        size: The number of rows in an epoch.
        start: How many have been read before.
        count: How many to read now.
        seed: Decides every epoch's order.
    """
    epochs = range(start // size, (start + count - 1) // size + 1)
    order = np.concatenate([np.random.default_rng([*seed, epoch]).permutation(size) for epoch in epochs])
    return torch.from_numpy(order[start % size :][:count])


@dataclass
class Examples:
    """Sources, to be turned into targets of one language. Ids are on the CPU, end in EOS and are padded on the right.

    Args:
        sources: [rows, length].
        source_langs: [rows]: the index of each source's language.
        targets: [rows, length].
        images: [rows]: each row's picture name, or None.
        weights: [rows]: multiplies each row's loss.
        objectives: [rows]: which of the stage's objectives made each row. The trainer sets it.
    """

    sources: Tensor
    source_langs: Tensor
    targets: Tensor
    images: np.ndarray
    weights: Tensor
    objectives: Tensor

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Tensor) -> "Examples":
        return self._take(rows, multiple=1)

    def _take(self, rows: Tensor, multiple: int) -> "Examples":
        return Examples(
            trim(self.sources[rows], multiple),
            self.source_langs[rows],
            trim(self.targets[rows], multiple),
            self.images[rows.numpy()],
            self.weights[rows],
            self.objectives[rows],
        )

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        """All rows, one part after another.

        Args:
            parts: With targets in the same language.
        """
        return cls(
            stack_padded([part.sources for part in parts]),
            torch.cat([part.source_langs for part in parts]),
            stack_padded([part.targets for part in parts]),
            np.concatenate([part.images for part in parts]),
            torch.cat([part.weights for part in parts]),
            torch.cat([part.objectives for part in parts]),
        )

    def translated_from(self, sources: Tensor) -> "Examples":
        """The same targets, with sources in the other language than the present ones.

        Args:
            sources: [rows, length].
        """
        return replace(self, sources=sources, source_langs=1 - self.source_langs)

    def split(self, count: int) -> list["Examples"]:
        """Parts of equal size, in order.

        Args:
            count: How many.
        """
        return [self[rows] for rows in torch.arange(len(self)).tensor_split(count)] if count > 1 else [self]

    def in_batches(self, count: int) -> list["Examples"]:
        """Batches of similar lengths, the shortest first.

        Args:
            count: How many.
        """
        lengths = (self.targets != PAD).sum(1) * (1 + 0.15 * torch.randn(len(self)))
        return [self._take(rows, LENGTH_MULTIPLE) for rows in lengths.argsort().tensor_split(count)]


def trim(ids: Tensor, multiple: int = 1) -> Tensor:
    """Without the columns that are all padding.

    Args:
        ids: [rows, length], padded on the right.
        multiple: Leave enough of them for the length to be a multiple of this, if there are enough.
    """
    longest = int((ids != PAD).sum(1).max()) if len(ids) else 0
    return ids[:, : multiple * math.ceil(longest / multiple)]


def stack_padded(parts: Sequence[Tensor]) -> Tensor:
    """All rows, padded to the widest.

    Args:
        parts: Each [rows, length].
    """
    width = max(part.shape[1] for part in parts)
    return torch.cat([F.pad(part, (0, width - part.shape[1]), value=PAD) for part in parts])


def compact(ids: Tensor) -> Tensor:
    """Close the gaps that padding leaves inside rows.

    Args:
        ids: [rows, length].
    """
    return trim(ids.gather(1, (ids == PAD).argsort(dim=1, stable=True)))


def length_batches(lengths: Tensor, budget: float) -> list[Tensor]:
    """Rows from the longest to the shortest, in batches.

    Args:
        lengths: [rows].
        budget: About how many tokens a batch has, with its padding.
    """
    order = lengths.argsort(descending=True, stable=True)
    batches = []
    while len(order):
        size = max(1, int(budget / int(lengths[order[0]])))
        if size >= ROWS_MULTIPLE:
            size -= size % ROWS_MULTIPLE
        batch, order = order.tensor_split([size])
        batches.append(batch)
    return batches
