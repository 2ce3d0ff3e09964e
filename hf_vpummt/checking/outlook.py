"""The quality to expect, read off the measured runs of docs/results.md."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .census import Census

STEP = 5  # A range is rounded outwards to this much BLEU: the runs are few, and all of Multi30k.
NEARLY = 0.9
FEW_PAIRS = 100
FEW_PICTURES = 0.1  # of the captions, up to `FULL`'s size


class Run(NamedTuple):
    """Measured runs of one size.

    Args:
        size: Captions of each language, or pairs.
        description: In words.
        scores: BLEU of each run, from its first language and into it.
    """

    size: int
    description: str
    scores: tuple[tuple[float, float], ...]

    @property
    def low(self) -> float:
        """The lowest score."""
        return min(map(min, self.scores))

    @property
    def high(self) -> float:
        """The highest."""
        return max(map(max, self.scores))

    def __str__(self) -> str:
        return f"{self.low:.0f} to {self.high:.0f} with {self.description}"


SMALL = Run(2_000, "2,000 captions a language", ((6.3, 8.4),))
MEDIUM = Run(3_500, "3,500 captions a language", ((9.9, 11.8),))
FULL = Run(14_500, "14,500 captions a language, a quarter pictured", ((19.9, 20.9), (30.4, 31.1), (19.6, 23.9)))
UNEQUAL = Run(3_534, "3,500 pictured captions in one language and 14,500 in the other", ((11.5, 15.3),))
NO_PICTURES = Run(14_500, "14,500 captions and no pictures, in five minutes", ((16.2, 18.4),))
WITH_PICTURES = Run(14_500, "a quarter of them pictured", ((19.1, 20.5),))  # otherwise as `NO_PICTURES`
NO_PAIRS = Run(0, "14,500 captions alone", ((21.3, 21.1),))  # otherwise as `SOME_PAIRS`
SOME_PAIRS = Run(300, "14,500 captions and 300 translations", ((24.2, 23.8),))
ALL_PAIRS = Run(29_000, "29,000 translated sentences", ((40.5, 36.8), (63.5, 61.2)))
COMPARABLE = Run(725_000, "five captions a language for each of 29,000 pictures", ((25.0, 31.8),))

LADDER = SMALL, MEDIUM, FULL


@dataclass
class Outlook:
    """What the default recipe may reach on captions like those that it learned from.

    Args:
        low, high: BLEU.
        basis: The measured runs that they rest on.
        has_more_than_measured: Whether the user has far more captions than those had.
    """

    low: int
    high: int
    basis: list[str]
    has_more_than_measured: bool


def outlook(census: Census, is_unstable: bool = False) -> Outlook:
    """Interpolate between the measured runs, by the logarithm of the amount of data.

    Args:
        census: The user's data.
        is_unstable: Whether its lexicon is mostly chance, so that training may learn nothing.
    """
    smaller, larger = (max(1, side.usable) for side in census.by_size)
    size = min(2 * smaller, math.sqrt(smaller * larger))  # Training's epoch is at most twice the smaller corpus.
    low, high = _between(size, LADDER)
    basis = _neighbours(size, LADDER)
    if larger > 2 * smaller and smaller < NEARLY * FULL.size:
        basis.append(UNEQUAL)
    is_full = size >= NEARLY * FULL.size
    if census.comparable_pairs:
        basis.append(COMPARABLE)
    if lacks_pictures(census):
        low = NO_PICTURES.low if is_full else 0
        high *= NO_PICTURES.high / WITH_PICTURES.high
        basis.append(NO_PICTURES)
    if is_unstable or size < NEARLY * SMALL.size:
        low = 0
    if (pairs := census.parallel_pairs) >= FEW_PAIRS:
        high = float(np.interp(math.log(pairs), np.log([FEW_PAIRS, ALL_PAIRS.size]), [high, ALL_PAIRS.high]))
        basis += _neighbours(pairs, (SOME_PAIRS, ALL_PAIRS))
        if pairs >= NEARLY * ALL_PAIRS.size:
            low, basis = ALL_PAIRS.low, [ALL_PAIRS]
    is_beyond = size > 2 * FULL.size and FULL in basis
    return Outlook(STEP * math.floor(low / STEP), STEP * math.ceil(high / STEP), list(map(str, basis)), is_beyond)


def lacks_pictures(census: Census) -> bool:
    """Whether a language has far fewer than the measured runs had, and no pairing by picture makes up for it.

    Args:
        census: The user's data.
    """
    is_short = any(side.pictured < FEW_PICTURES * min(side.usable, FULL.size) for side in census.languages)
    return is_short and census.comparable_pairs < FEW_PICTURES * census.by_size[0].usable


def _between(size: float, runs: tuple[Run, ...]) -> tuple[float, float]:
    """Past the first and the last run, their own scores."""
    sizes = np.log([run.size for run in runs])
    low = np.interp(math.log(size), sizes, [run.low for run in runs])
    high = np.interp(math.log(size), sizes, [run.high for run in runs])
    return float(low), float(high)


def _neighbours(size: float, runs: tuple[Run, ...]) -> list[Run]:
    """The run of about this size, or else those on each side of it."""
    below = [run for run in runs if NEARLY * run.size <= size]
    above = [run for run in runs if NEARLY * size <= run.size]
    return list(dict.fromkeys(below[-1:] + above[:1]))
