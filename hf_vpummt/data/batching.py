"""Tokenised sentences, and the batches that objectives make of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.token_ids import PAD


class Sentences:
    """One language's token ids, each sentence ending in EOS, and the names of their pictures."""

    def __init__(self, ids: Sequence[Sequence[int] | np.ndarray], images: Sequence[str | None] | None = None) -> None:
        self.lengths = torch.tensor([len(sentence) for sentence in ids], dtype=torch.long)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.tokens = torch.from_numpy(np.fromiter(chain.from_iterable(ids), np.int64))
        self.images = np.array([None] * len(ids) if images is None else images, dtype=object)

    def __len__(self) -> int:
        return len(self.lengths)

    def padded(self, rows: Tensor) -> Tensor:
        offsets = torch.arange(int(self.lengths[rows].max()))
        inside = offsets < self.lengths[rows, None]
        return self.tokens[(self.starts[rows, None] + offsets) * inside].where(inside, PAD)

    def token_counts(self, vocab_size: int) -> Tensor:
        return self.tokens.bincount(minlength=vocab_size)


def shuffled_rows(size: int, start: int, count: int, seed: Sequence[int]) -> Tensor:
    """Places `start` to `start + count` of an endless run of shuffled epochs."""
    epochs = range(start // size, (start + count - 1) // size + 1)
    order = np.concatenate([np.random.default_rng([*seed, epoch]).permutation(size) for epoch in epochs])
    return torch.from_numpy(order[start % size :][:count])


@dataclass
class Examples:
    """Sources to be turned into real target sentences of one language."""

    sources: Tensor  # [rows, length]
    source_langs: Tensor  # [rows]
    targets: Tensor  # [rows, length]
    images: np.ndarray  # [rows]
    objectives: Tensor  # [rows]: which of the stage's objectives made each row
    weights: Tensor  # [rows]: multiplies each row's loss

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Tensor) -> "Examples":
        sources, targets = trim(self.sources[rows]), trim(self.targets[rows])
        images = self.images[rows.numpy()]
        return Examples(sources, self.source_langs[rows], targets, images, self.objectives[rows], self.weights[rows])

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            stack_padded([part.sources for part in parts]),
            torch.cat([part.source_langs for part in parts]),
            stack_padded([part.targets for part in parts]),
            np.concatenate([part.images for part in parts]),
            torch.cat([part.objectives for part in parts]),
            torch.cat([part.weights for part in parts]),
        )

    def split(self, count: int) -> list["Examples"]:
        return [self[rows] for rows in torch.arange(len(self)).tensor_split(count)] if count > 1 else [self]

    def in_batches(self, count: int) -> list["Examples"]:
        """Batches of similar lengths, the shortest first."""
        lengths = (self.targets != PAD).sum(1) * (1 + 0.15 * torch.randn(len(self)))
        return [self[rows] for rows in lengths.argsort().tensor_split(count)]


def trim(ids: Tensor) -> Tensor:
    return ids[:, : int((ids != PAD).sum(1).max())]


def stack_padded(parts: Sequence[Tensor]) -> Tensor:
    width = max(part.shape[1] for part in parts)
    return torch.cat([F.pad(part, (0, width - part.shape[1]), value=PAD) for part in parts])


def compact(ids: Tensor) -> Tensor:
    """Close the gaps that padding leaves inside rows."""
    return trim(ids.gather(1, (ids == PAD).argsort(dim=1, stable=True)))


def length_batches(lengths: Tensor, budget: float) -> list[Tensor]:
    """Rows from the longest to the shortest, in batches of about `budget` tokens with their padding."""
    order, batches = lengths.argsort(descending=True, stable=True), []
    while len(order):
        size = max(1, int(budget / int(lengths[order[0]])))
        batch, order = order.tensor_split([size - size % 8 or size])
        batches.append(batch)
    return batches
