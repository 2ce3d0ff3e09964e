"""Contrastive accuracy on files in CoMMuTE's layout: does the picture make the right translation the likelier one?"""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .evaluation_set import EvaluationSet
from .probes import Subject, picture_conditions
from .results import Probe
from .significance import Measure, bootstrap, percentage
from .systems import read_translations

_TIE = 1e-6


class Contrasts(NamedTuple):
    data: EvaluationSet  # Its references are the correct translations.
    incorrect: list[str]

    def check_pictures(self, found: Container[str], folder: Path) -> None:
        """A pair with one picture missing would tilt the accuracy, so all must be there."""
        for number, name in enumerate(self.data.pictures, 1):
            if name not in found:
                raise InputError(
                    f"{folder / 'img.order'}, line {number}: the picture {name!r} is missing; "
                    f"put the pictures in {folder / 'images'}, or pass --images or --features"
                )


def read_contrasts(folder: Path, src_lang: str, tgt_lang: str, encoding: str = "utf-8") -> Contrasts:
    names = (f"src.{src_lang}", f"correct.{tgt_lang}", f"incorrect.{tgt_lang}", "img.order")
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InputError(f"{folder} lacks {missing[0]}; a contrastive set is a folder of {', '.join(names)}")
    source, correct, incorrect, image_list = (folder / name for name in names)
    data = EvaluationSet.from_files(source, [correct], image_list, encoding)
    return Contrasts(data, read_translations(incorrect, correct, data, encoding))


def probe_contrasts(subject: Subject, contrasts: Contrasts, resamples: int) -> Probe:
    """A tie earns half. Lines with one source mirror each other, so they are resampled together."""
    data, incorrect = contrasts
    correct = [references[0] for references in data.references]
    _, groups = np.unique(data.sources, return_inverse=True)
    statistics = {}
    for condition, pictures in picture_conditions(data.pictures).items():
        good, bad = (subject.likelihood(data.sources, targets, pictures) for targets in (correct, incorrect))
        credit = np.where(abs(good - bad) < _TIE, 0.5, good > bad)
        statistics[condition] = np.c_[np.bincount(groups, credit), np.bincount(groups)]
    measure = Measure(statistics, percentage, "by:mean-log-probability|ties:half|resampled:sources")
    return Probe("contrastive pairs", len(data), bootstrap({"accuracy": measure}, resamples))
