"""Contrastive accuracy on files in CoMMuTE's layout: does the picture make the right translation the likelier one?"""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...data.readers.encodings import Encoding, encoding_of
from ...errors import InputError
from ..evaluation_set import EvaluationSet
from ..metrics.significance import Measure, bootstrap, percentage
from .findings import Probe
from .pictures import System, picture_conditions

_TIE = 1e-6


class Contrasts(NamedTuple):
    """Sentences with two translations, of which the picture makes one right.

    Args:
        data: Its references are the correct translations.
        incorrect: The others.
    """

    data: EvaluationSet
    incorrect: list[str]

    def check_pictures(self, pictures: Container[str], folder: Path) -> None:
        """A pair with one picture missing would tilt the accuracy, so all must be there.

        Args:
            pictures: The names of those at hand.
            folder: The set's, for the message.
        """
        for number, name in enumerate(self.data.pictures, 1):
            if name not in pictures:
                raise InputError(
                    f"{folder / 'img.order'}, line {number}: the picture {name!r} is missing; "
                    f"put the pictures in {folder / 'images'}, or pass --images or --features"
                )


def read_contrasts(folder: Path, src_lang: str, tgt_lang: str, encoding: Encoding = "utf-8") -> Contrasts:
    """Read a contrastive set.

    Args:
        folder: With `src.LANG`, `correct.LANG`, `incorrect.LANG` and `img.order`.
        src_lang: The source's language.
        tgt_lang: The translations'.
        encoding: The value of `--encoding`.
    """
    names = (f"src.{src_lang}", f"correct.{tgt_lang}", f"incorrect.{tgt_lang}", "img.order")
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InputError(f"{folder} lacks {missing[0]}; a contrastive set is a folder of {', '.join(names)}")
    source, correct, incorrect, image_list = (folder / name for name in names)
    data = EvaluationSet.from_files(source, [correct], image_list, encoding, src_lang, tgt_lang)
    data, [wrong] = data.with_translations([incorrect], encoding_of(encoding, tgt_lang), correct)
    return Contrasts(data, wrong)


def probe_contrasts(system: System, contrasts: Contrasts, resamples: int) -> Probe:
    """A tie earns half. Lines with one source mirror each other, so they are resampled together.

    Args:
        system: The model.
        contrasts: The set.
        resamples: For intervals and paired tests.
    """
    data = contrasts.data
    _, groups = np.unique(data.sources, return_inverse=True)
    statistics = {}
    for condition, pictures in picture_conditions(data.pictures).items():
        correct = system.likelihood(data.sources, data.first_references, pictures)
        incorrect = system.likelihood(data.sources, contrasts.incorrect, pictures)
        credit = np.where(abs(correct - incorrect) < _TIE, 0.5, correct > incorrect)
        statistics[condition] = np.column_stack([np.bincount(groups, credit), np.bincount(groups)])
    measure = Measure(statistics, percentage, "by:mean-log-probability|ties:half|resampled:sources")
    return Probe("contrastive pairs", len(data), bootstrap({"accuracy": measure}, resamples))
