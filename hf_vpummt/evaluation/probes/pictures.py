"""Does the picture matter? The same lines with the right picture, with another line's, and with none."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...translation.translator import Translation, Translator
from ...vision.features import Picture
from ..evaluation_set import EvaluationSet
from ..metrics.significance import SEED, Measure, bootstrap, mean
from ..scores import Scorer
from .findings import Probe


@dataclass(frozen=True)
class System:
    """A model under test, which takes pictures by name.

    Args:
        translator: The model.
        src_lang: The source's language.
        tgt_lang: The target's.
        features: Of each picture, by name.
        beams: By default, the model's own number.
    """

    translator: Translator
    src_lang: str
    tgt_lang: str
    features: Mapping[str, Picture]
    beams: int | None = None

    def translate(self, sources: Sequence[str], pictures: Sequence[str]) -> list[Translation]:
        """One translation for each source.

        Args:
            sources: The sentences.
            pictures: The name of each one's picture, or "".
        """
        images = list(map(self.features.get, pictures))
        return list(
            self.translator.translate(sources, self.src_lang, self.tgt_lang, images=images, num_beams=self.beams)
        )

    def likelihood(self, sources: Sequence[str], targets: Sequence[str], pictures: Sequence[str]) -> np.ndarray:
        """The mean log-probability of each target's tokens.

        Args:
            sources: The sentences.
            targets: A translation of each.
            pictures: The name of each one's picture, or "".
        """
        images = list(map(self.features.get, pictures))
        return np.array(self.translator.log_likelihood(sources, targets, self.src_lang, self.tgt_lang, images=images))


def picture_conditions(pictures: Sequence[str]) -> dict[str, list[str]]:
    """The pictures' names under each condition. Shuffling passes each one round a ring, so no line keeps its own.

    Args:
        pictures: Each line's own.
    """
    ring = list(dict.fromkeys(pictures))
    random.Random(SEED).shuffle(ring)
    neighbour = dict(zip(ring, ring[1:] + ring[:1], strict=True))
    return {"right": list(pictures), "shuffled": [neighbour[name] for name in pictures], "absent": [""] * len(pictures)}


def probe_pictures(
    system: System, data: EvaluationSet, scorer: Scorer, title: str, right: Sequence[str] | None = None
) -> Probe:
    """Score the translations and the references' likelihood under each condition.

    Args:
        system: The model.
        data: Every line needs a picture, and there must be two different ones.
        scorer: The metrics.
        title: For the report.
        right: The translations with the right pictures, if they have been made already.
    """
    translations = {}
    likelihoods = {}
    for condition, pictures in picture_conditions(data.pictures).items():
        if right and condition == "right":
            translations[condition] = right
        else:
            translations[condition] = [found.text for found in system.translate(data.sources, pictures)]
        likelihood = system.likelihood(data.sources, data.first_references, pictures)
        likelihoods[condition] = np.column_stack([likelihood, np.ones(len(data))])
    measures = scorer.measure(translations, data.references)
    if "chrf" not in measures:  # The verdict rests on it.
        measures |= scorer.with_metrics(["chrf"]).measure(translations, data.references)
    measures["likelihood"] = Measure(likelihoods, mean, "log-probability:mean-per-token|ref:first")
    return Probe(title, len(data), bootstrap(measures, scorer.resamples))
