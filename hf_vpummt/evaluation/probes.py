"""Does the picture matter? The same lines with the right picture, with another line's, and with none."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..text.cleaning import clean_text
from ..vision.features import Picture
from .evaluation_set import EvaluationSet
from .results import Probe
from .scores import Scorer
from .significance import SEED, Measure, bootstrap, mean

if TYPE_CHECKING:
    from ..translation.translator import Translator


@dataclass(frozen=True)
class Subject:
    """A model under test: its direction, its beam, and the features of the pictures by name."""

    translator: "Translator"
    src_lang: str
    tgt_lang: str
    features: Mapping[str, Picture]
    beams: int | None = None

    def translate(self, sources: Sequence[str], pictures: Sequence[str]) -> list[str]:
        images = list(map(self.features.get, pictures))
        found = self.translator.translate(sources, self.src_lang, self.tgt_lang, images=images, num_beams=self.beams)
        return [translation.text for translation in found]

    def likelihood(self, sources: Sequence[str], targets: Sequence[str], pictures: Sequence[str]) -> np.ndarray:
        images = list(map(self.features.get, pictures))
        return np.array(self.translator.log_likelihood(sources, targets, self.src_lang, self.tgt_lang, images=images))


def picture_conditions(pictures: Sequence[str]) -> dict[str, list[str]]:
    """The pictures' names under each condition. Shuffling passes each one round a ring, so no line keeps its own."""
    ring = list(dict.fromkeys(pictures))
    random.Random(SEED).shuffle(ring)
    neighbour = dict(zip(ring, ring[1:] + ring[:1], strict=True))
    return {"right": list(pictures), "shuffled": [neighbour[name] for name in pictures], "absent": [""] * len(pictures)}


def mask_words(data: EvaluationSet, words: re.Pattern[str], mask: str) -> EvaluationSet:
    """The lines whose source has one of the words, with a mask for each."""
    masked = [words.subn(lambda _: mask, clean_text(source)) for source in data.sources]
    changed = [line for line, (_, count) in enumerate(masked) if count]
    return replace(data, sources=[source for source, _ in masked]).select(changed)


def probe_pictures(
    subject: Subject, data: EvaluationSet, scorer: Scorer, title: str, right: Sequence[str] | None = None
) -> Probe:
    """Every line needs a picture, and there must be two different ones. `right` saves translating with them again."""
    conditions = picture_conditions(data.pictures)
    translations = {
        condition: right if right and condition == "right" else subject.translate(data.sources, pictures)
        for condition, pictures in conditions.items()
    }
    targets = [references[0] for references in data.references]
    likelihoods = {
        condition: np.c_[subject.likelihood(data.sources, targets, pictures), np.ones(len(data))]
        for condition, pictures in conditions.items()
    }
    measures = scorer.measure(translations, data.references)
    measures["likelihood"] = Measure(likelihoods, mean, "log-probability:mean-per-token|ref:first")
    return Probe(title, len(data), bootstrap(measures, scorer.resamples))
