"""Lines that are not in their corpus's language, found by the two corpora alone."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from itertools import chain, compress, count

import numpy as np
import regex
from scipy.special import bdtr

from ..text.scripts import writing_of
from ..text.words import UNSPACED

LEAST_SCRIPT_SHARE = 0.2  # of a line's words
RATE_RATIO = 2  # A word belongs to the corpus that uses it this many times as often as the other.
KNOWN_RATE = 5e-5  # Rarer words, such as those of names, are no sign of a language.
MOST_KNOWN_SHARE = 0.25
TYPICAL = 0.8  # A typical line has this much of the usual share of common words.
CHANCE = 1e-6  # of a line's having so few known words
STRANGENESS = 0.33  # How much of a line's spelling must be new, beyond what is usual.

# Each character of an unspaced script counts as a word: that needs no segmenter, and tells languages apart as well.
_WORD = regex.compile(rf"[{UNSPACED}]|\p{{L}}[[\p{{L}}\p{{M}}]--[{UNSPACED}]]*", regex.VERSION1)


class Stray(StrEnum):
    """Why a line does not belong."""

    NO_WORDS = "no words"
    OTHER_LANGUAGE = "the other language"
    OTHER_SCRIPT = "another script"
    UNKNOWN_WORDS = "unknown words"


class Lines:
    """One corpus's running words, as ids that both corpora share.

    Args:
        texts: Its distinct captions.
        ids: Each word's id. It gives a new word the next one.
    """

    def __init__(self, texts: Sequence[str], ids: dict[str, int]) -> None:
        self.texts = texts
        lines = [list(map(ids.__getitem__, _WORD.findall(text.lower()))) for text in texts]
        self.lengths = np.array(list(map(len, lines)), int)
        self.words = np.fromiter(chain.from_iterable(lines), int)
        self.line_ids = np.repeat(np.arange(len(lines)), self.lengths)

    def per_line(self, values: np.ndarray) -> np.ndarray:
        """Each line's sum.

        Args:
            values: One for each running word.
        """
        return np.bincount(self.line_ids, values, len(self.lengths)).astype(int)


class Vocabularies:
    """The words of both corpora.

    Args:
        corpora: Each language's distinct captions.
    """

    def __init__(self, corpora: Sequence[Sequence[str]]) -> None:
        ids: dict[str, int] = defaultdict(count().__next__)
        self._sides = [Lines(texts, ids) for texts in corpora]
        self._words = list(ids)
        self._counts = [np.bincount(side.words, minlength=len(ids)) for side in self._sides]
        script_of = {letter: writing_of(letter) for letter in {word[0] for word in ids}}
        scripts = [script_of[word[0]] for word in ids]
        self._script_names, self._scripts = np.unique(scripts, return_inverse=True)

    def scripts(self, side: int) -> dict[str, float]:
        """The share of a corpus's words that each script has, largest first. Japanese counts as Han.

        Args:
            side: 0 or 1.
        """
        counts = self._script_counts(side)
        order = np.argsort(-counts)[: np.count_nonzero(counts)]
        return {str(self._script_names[script]): float(counts[script] / counts.sum()) for script in order}

    def strays(self, side: int) -> dict[str, Stray]:
        """The captions that do not belong, in order, each with the reason.

        Args:
            side: 0 or 1.
        """
        lines = self._sides[side]
        if not len(lines.words):
            return dict.fromkeys(lines.texts, Stray.NO_WORDS)
        in_script = lines.per_line(self._scripts[lines.words] == self._script_counts(side).argmax())
        tests = {
            Stray.NO_WORDS: lines.lengths == 0,
            Stray.OTHER_LANGUAGE: self._is_like_the_other(side),
            Stray.OTHER_SCRIPT: in_script < LEAST_SCRIPT_SHARE * lines.lengths,
            Stray.UNKNOWN_WORDS: self._has_unknown_words(side),
        }
        rows = np.any(list(tests.values()), axis=0).nonzero()[0]
        return {lines.texts[row]: next(reason for reason, fails in tests.items() if fails[row]) for row in rows}

    def _script_counts(self, side: int) -> np.ndarray:
        return np.bincount(self._scripts, self._counts[side], len(self._script_names))

    def _is_like_the_other(self, side: int) -> np.ndarray:
        lines = self._sides[side]
        own_rates = (self._counts[side][lines.words] - 1) / len(lines.words)  # A line does not vouch for itself.
        other_rates = self._counts[1 - side][lines.words] / max(1, len(self._sides[1 - side].words))
        ours = lines.per_line(own_rates > RATE_RATIO * other_rates)
        theirs = lines.per_line(other_rates > RATE_RATIO * own_rates)
        return (theirs >= 2) & (2 * theirs >= lines.lengths) & (theirs > 3 * ours)

    def _has_unknown_words(self, side: int) -> np.ndarray:
        """Words are known from typical lines only, so that lines of a third language do not vouch for each other."""
        lines = self._sides[side]
        frequencies = self._counts[side][lines.words]
        is_common = frequencies >= np.median(frequencies)
        is_typical = (lines.per_line(is_common) >= TYPICAL * is_common.mean() * lines.lengths)[lines.line_ids]
        counts = np.bincount(lines.words[is_typical], minlength=len(self._words))
        is_known = counts > 1 + KNOWN_RATE * len(lines.words)
        known = lines.per_line(is_known[lines.words])
        is_unlikely = bdtr(known, lines.lengths, is_known[lines.words[is_typical]].mean()) < CHANCE

        # A caption on an odd subject has unknown words too, but they are spelt like the known ones.
        spellings = {run for word in compress(self._words, is_known) for run in _letter_runs(word)}
        runs = np.array(list(map(len, self._words)))[lines.words]
        new_runs = np.array([sum(run not in spellings for run in _letter_runs(word)) for word in self._words])
        new_runs = new_runs[lines.words]
        usual = new_runs[is_typical].sum() / runs[is_typical].sum()
        is_strange = lines.per_line(new_runs) > (usual + STRANGENESS * (1 - usual)) * lines.per_line(runs)
        return is_unlikely & is_strange & (known <= MOST_KNOWN_SHARE * lines.lengths)


def _letter_runs(word: str) -> list[str]:
    """Each letter with its two neighbours."""
    return [f" {word} "[start : start + 3] for start in range(len(word))]
