"""Which content words a translation has lost, judged by its reference and IBM Model 1. No translator is consulted."""

from collections.abc import Sequence

import numpy as np
import regex

STEM_LETTERS = 5
ITERATIONS = 6
LINKED = 0.04  # From this probability on, two stems translate each other.
FUNCTION_WORDS = """
a about above across after against all along among an and another any are around as at be been before behind being
below beside between both but by can do does down during each for from has have he her here him his i if in inside into
is it its just me my near next of off on one onto or other others our out outside over s she so some that the their them
there these they this those through to toward towards under up us very was we were what when where which while who will
with you your
"""


def stems(text: str) -> list[str]:
    """The beginning of each word of a `text`, in small letters."""
    return [word[:STEM_LETTERS] for word in regex.findall(r"\p{L}+", text.lower())]


class Judge:
    """Judges one direction.

    Args:
        sources, targets: Parallel text. It includes the test pairs, so that their rare words are aligned too.
        reads_english: Whether the sources are English. If not, the targets are.
    """

    def __init__(self, sources: Sequence[str], targets: Sequence[str], reads_english: bool) -> None:
        forward = _model_one(sources, targets)
        backward = _model_one(targets, sources)
        self.links: dict[str, dict[str, float]] = {}
        for (source, target), probability in forward.items():
            strength = (probability * backward.get((target, source), 0)) ** 0.5
            if strength >= LINKED:
                self.links.setdefault(source, {})[target] = strength
        self.function_stems = set(stems(FUNCTION_WORDS))
        self.reads_english = reads_english

    def is_function_word(self, stem: str) -> bool:
        """Whether a source `stem`, or its likeliest translation, is one of English."""
        links = self.links.get(stem, {})
        return (stem if self.reads_english else max(links, key=links.__getitem__, default="")) in self.function_stems

    def verdicts(self, source: str, output: str, reference: str) -> dict[str, bool]:
        """For each content stem that the reference renders, whether the output has no translation of it.

        Args:
            source, output, reference: One sentence of each.
        """
        written = set(stems(output))
        wanted = stems(reference)
        verdicts = {}
        for stem in stems(source):
            links = self.links.get(stem, {})
            rendering = max((word for word in wanted if word in links), key=links.__getitem__, default=None)
            if rendering and (stem if self.reads_english else rendering) not in self.function_stems:
                verdicts[stem] = written.isdisjoint(links) and stem not in written
        return verdicts


def _model_one(sources: Sequence[str], targets: Sequence[str]) -> dict[tuple[str, str], float]:
    """The probability of each target stem, given a source stem (Brown et al. 1993)."""
    pairs: dict[tuple[str, str], int] = {}
    cells = []  # Each running target word has one cell for each source word that may have made it.
    sizes = []
    for source, target in zip(sources, targets, strict=True):
        makers = ["", *stems(source)]
        for word in stems(target):
            cells += [pairs.setdefault((maker, word), len(pairs)) for maker in makers]
            sizes.append(len(makers))
    pair_of_cell = np.array(cells)
    word_of_cell = np.repeat(np.arange(len(sizes)), sizes)
    maker_of_pair = np.unique([maker for maker, _ in pairs], return_inverse=True)[1]
    probabilities = np.ones(len(pairs))
    for _ in range(ITERATIONS):
        weights = probabilities[pair_of_cell]
        counts = np.bincount(pair_of_cell, weights / np.bincount(word_of_cell, weights)[word_of_cell])
        probabilities = counts / np.bincount(maker_of_pair, counts)[maker_of_pair]
    return dict(zip(pairs, probabilities.tolist(), strict=True))
