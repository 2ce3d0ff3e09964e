"""New captions, spliced from real ones, that give each language the lengths and the size of the other's corpus.

A model writes as much as its targets did. Where one corpus is wordier, it would pad translations into that language,
and cut short those out of it.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..data.batching import Sentences

LEAST_SHORTFALL = 0.15  # Translations of one corpus differ by less than this share of their captions.
CANDIDATES = 40  # for each splice that is wanted, so that unusual lengths occur
MOST_CANDIDATES = 4_000_000


class Joints(NamedTuple):
    """Places in a corpus's tokens. A splice runs from `start` to `leave`, and then from `enter` to `end`."""

    start: Tensor
    leave: Tensor
    enter: Tensor
    end: Tensor


def missing_lengths(own: Tensor, other: Tensor, size: int, limit: int) -> Tensor:
    """How many more captions of each length a corpus needs, [limit + 1].

    Args:
        own: The lengths of its captions.
        other: The lengths that the other language's captions would have in this one. They need not be whole.
        size: The least number of captions that it should have.
        limit: The greatest length.
    """
    present = _histogram(own.float(), limit)
    shares = (present / len(own)).maximum(_histogram(other, limit) / len(other))
    missing = shares * max(size, len(own)) - present
    return missing.clamp(min=0) * (missing.sum() >= LEAST_SHORTFALL * len(own))


def splice(captions: Sentences, rows: Tensor, wanted: Tensor) -> list[list[int]]:
    """Join the start of one caption to the end of another, where they have two tokens in common.

    So every three tokens in a row are from a real caption, whatever the language's grammar.

    Args:
        captions: One language's.
        rows: Which of them may be used.
        wanted: About how many splices to make of each length.
    """
    generator = torch.Generator().manual_seed(0)
    joints = _draw_joints(captions, rows, min(CANDIDATES * int(wanted.sum()), MOST_CANDIDATES), generator)
    lengths = joints.leave - joints.start + joints.end - joints.enter
    found = lengths.bincount(minlength=len(wanted))
    chances = torch.nn.functional.pad(wanted, (0, len(found) - len(wanted))) / found
    chosen = torch.rand(len(lengths), generator=generator) < chances[lengths]
    tokens = captions.tokens.tolist()
    places = [part[chosen].tolist() for part in joints]
    return [tokens[start:leave] + tokens[enter:end] for start, leave, enter, end in zip(*places, strict=True)]


def _draw_joints(captions: Sentences, rows: Tensor, count: int, generator: torch.Generator) -> Joints:
    owners = torch.repeat_interleave(captions.lengths)
    starts = captions.starts[owners]
    ends = starts + captions.lengths[owners]
    places = torch.arange(len(owners))
    places = places[(places > starts) & (places < ends - 2) & torch.isin(owners, rows)]
    if not len(places):
        return Joints(places, places, places, places)

    # Sorted by the token and the one before it, places with the same two stand together.
    pairs, order = (captions.tokens[places - 1] << 32 | captions.tokens[places]).sort(stable=True)
    places = places[order]
    _, groups, sizes = pairs.unique_consecutive(return_inverse=True, return_counts=True)
    drawn = torch.randint(len(places), (count,), generator=generator)
    group = groups[drawn]
    partners = (sizes.cumsum(0) - sizes)[group] + torch.randint(2**31, (count,), generator=generator) % sizes[group]
    leave = places[drawn]
    enter = places[partners]
    is_new = owners[leave] != owners[enter]
    return Joints(starts[leave][is_new], leave[is_new], enter[is_new], ends[enter][is_new])


def _histogram(lengths: Tensor, limit: int) -> Tensor:
    """A length that is not whole is shared between its two neighbours."""
    lengths = lengths[lengths <= limit]
    below = lengths.floor().long()
    above_share = lengths - below
    counts = below.bincount(1 - above_share, limit + 2) + (below + 1).bincount(above_share, limit + 2)
    return counts[: limit + 1]
