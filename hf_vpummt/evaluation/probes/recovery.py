"""Does a masked word come back? The pictures choose the words, and the references say what they become."""

import math
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from ...text.cleaning import clean_text
from ...text.items import Word
from ...text.occurrences import whole_words
from ..evaluation_set import EvaluationSet
from ..metrics.significance import Measure, bootstrap, percentage
from .findings import Probe, WordRecovery
from .pictures import System, picture_conditions

WORDS_A_LINE = 2  # each masked in a copy of its own
LEAST_LINES = 3  # in which a word and its translation meet
LEAST_DICE = 0.4
MOST_LINES = 0.35  # A word in a greater share of the lines, such as an article, can be guessed with no help.


class Gap(NamedTuple):
    """A source with one word masked."""

    line: int
    masked: str
    word: Word
    translation: str  # the stem that should come back, in small letters


class Gaps:
    """Finds the words of a test set whose return can be judged.

    Args:
        system: The model.
        data: The whole test set, which shows what translates what.
        lines: Those of its lines that have a picture. Only they get gaps.
    """

    def __init__(self, system: System, data: EvaluationSet, lines: list[int]) -> None:
        tokenizer = system.translator.tokenizer
        source, self.target = (tokenizer.readings.choose("", lang) for lang in (system.src_lang, system.tgt_lang))
        self.mask = tokenizer.mask_token
        self.system = system
        self.data = data.select(lines)
        words = [source.read(text).words for text in data.sources]
        self.translations = _translations(
            [{word.stem.lower() for word in line} for line in words],
            [{word.stem.lower() for word in self.target.read(text).words} for text in data.first_references],
        )
        self.words = [words[line] for line in lines]
        self.by_line = [self._of_line(line) for line in range(len(lines))]

    @cached_property
    def picturable(self) -> list[Gap]:
        """In each line, the words whose pictures are most alike over the whole set, the best first."""
        likeness = self._likeness()
        chosen = []
        for gaps in self.by_line:
            ranked = sorted(gaps, key=lambda gap: likeness[gap.word.stem.lower()], reverse=True)
            chosen += ranked[:WORDS_A_LINE]
        return chosen

    def matching(self, words: re.Pattern[str]) -> list[Gap]:
        """Those of some named words.

        Args:
            words: From `word_pattern`.
        """
        return [gap for gaps in self.by_line for gap in gaps if words.fullmatch(gap.word.typed)]

    def probe(self, gaps: list[Gap], title: str, resamples: int) -> Probe | None:
        """The share that comes back under each condition. None if there is no gap.

        Args:
            gaps: From `picturable` or `matching`. Those of one line are resampled together.
            title: For the report.
            resamples: For intervals and paired tests.
        """
        if not gaps:
            return None
        lines, groups = np.unique([gap.line for gap in gaps], return_inverse=True)
        hits = {}
        statistics = {}
        for condition, pictures in picture_conditions(self.data.pictures).items():
            outputs = self.system.translate([gap.masked for gap in gaps], [pictures[gap.line] for gap in gaps])
            hits[condition] = [self._has(out.text, gap.translation) for out, gap in zip(outputs, gaps, strict=True)]
            statistics[condition] = np.column_stack([np.bincount(groups, hits[condition]), np.bincount(groups)])
        measure = Measure(statistics, percentage, "masks:one-at-a-time|match:stem|resampled:lines")
        return Probe(title, len(lines), bootstrap({"recovered": measure}, resamples), _by_word(gaps, hits))

    def _of_line(self, line: int) -> list[Gap]:
        """Words that the line has once, and whose translation its reference has."""
        source = clean_text(self.data.sources[line])
        stems = [word.stem.lower() for word in self.words[line]]
        gaps = []
        for word in self.words[line]:
            translation = self.translations.get(word.stem.lower())
            if not translation or len(stems) < 2 or stems.count(word.stem.lower()) > 1:
                continue
            masked, count = whole_words([word.typed]).subn(self.mask, source)
            if count == 1 and any(self._has(reference, translation) for reference in self.data.references[line]):
                gaps.append(Gap(line, masked, word, translation))
        return gaps

    def _has(self, text: str, piece: str) -> bool:
        """Whether a word of the text is the piece, or that with one of the language's endings."""
        stems = [stem.lower() for stem in self.target.stems(text)]
        endings = [stem.removeprefix(piece) for stem in stems if stem.startswith(piece)]
        return any(not ending or ending in self.target.counts for ending in endings)

    def _likeness(self) -> dict[str, float]:
        """For each stem, the summed cosine of all pairs of its pictures, over what chance would give it."""
        names = sorted(set(self.data.pictures))
        means = torch.stack([self.system.features[name].features.float().mean(0) for name in names])
        vectors = dict(zip(names, normalize(means - means.mean(0)), strict=True))
        pictures_of = defaultdict(set)
        for words, name in zip(self.words, self.data.pictures, strict=True):
            for word in words:
                pictures_of[word.stem.lower()].add(name)
        likeness = {}
        for stem, own in pictures_of.items():
            total = torch.stack([vectors[name] for name in sorted(own)]).sum(0)
            pairs = len(own) * (len(own) - 1)
            likeness[stem] = (float(total @ total) - len(own)) / math.sqrt(pairs) if pairs else 0.0
        return likeness


def _translations(sources: list[set[str]], references: list[set[str]]) -> dict[str, str]:
    """The pairs of stems that are each other's closest companions in a test set, by Dice's coefficient."""
    in_sources = Counter(chain(*sources))
    in_references = Counter(chain(*references))
    together = Counter(chain.from_iterable(map(product, sources, references)))
    dice = {
        (stem, other): 2 * count / (in_sources[stem] + in_references[other])
        for (stem, other), count in together.items()
        if count >= LEAST_LINES
    }
    forward: dict[str, str] = {}
    backward: dict[str, str] = {}
    for stem, other in sorted(dice, key=lambda pair: (-dice[pair], pair)):
        forward.setdefault(stem, other)
        backward.setdefault(other, stem)
    most = MOST_LINES * len(sources)
    return {
        stem: other
        for stem, other in forward.items()
        if backward[other] == stem and dice[stem, other] >= LEAST_DICE and in_sources[stem] <= most
    }


def _by_word(gaps: list[Gap], hits: dict[str, list[bool]]) -> list[WordRecovery]:
    """The commonest first."""
    places = defaultdict(list)
    for place, gap in enumerate(gaps):
        places[gap.word.text.strip().lower(), gap.translation.strip()].append(place)
    words = []
    for (word, translation), own in places.items():
        recovered = {condition: sum(found[place] for place in own) for condition, found in hits.items()}
        words.append(WordRecovery(word, translation, len(own), recovered))
    return sorted(words, key=lambda word: word.masked, reverse=True)
