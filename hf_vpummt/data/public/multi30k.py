"""Multi30k (Elliott et al. 2016, 2017) and Multi30k-Distant (Tayir et al. 2024)."""

from dataclasses import dataclass

from ...errors import InputError
from ..sources import Caption
from .halves import Split
from .output import Output
from .repositories import Repository

AMBIGUOUS_COCO = "test_2017_mscoco"

_MAIN_LANGUAGES = ("en", "de")
_DISTANT_FILES = {"ug": "uyghur/{}.uy.gz", "zh": "chinese/{}.zh.gz", "ja": "japanese/{}.jp.gz"}
_EVALUATION_SETS = {"val": "val", "test2016": "test_2016_flickr", "ambiguous-coco": AMBIGUOUS_COCO}
_MISALIGNED_UYGHUR = range(25_710, 25_743)  # training lines, from 1, that describe other pictures


@dataclass(frozen=True)
class Multi30k:
    main: Repository
    distant: Repository

    def pictures(self, part: str) -> list[str]:
        return self.main.lines(f"data/task1/image_splits/{part}.txt")

    def translations(self, part: str, language: str) -> list[str]:
        """One line for each of `pictures(part)`. Known faults are left blank."""
        if language in _MAIN_LANGUAGES:
            lines = _aligned(self.main, f"data/task1/raw/{part}.{language}.gz", self.pictures(part))
        elif language in _DISTANT_FILES:
            lines = _aligned(self.distant, f"multi30k/{_DISTANT_FILES[language].format(part)}", self.pictures(part))
        else:
            raise InputError(
                f"Multi30k has no {language}; choose from {', '.join([*_MAIN_LANGUAGES, *_DISTANT_FILES])}"
            )
        faulty = _MISALIGNED_UYGHUR if (part, language) == ("train", "ug") else ()
        return ["" if number in faulty or line == "@@" else line for number, line in enumerate(lines, 1)]

    def add_task1(self, output: Output, split: Split) -> None:
        """The unpaired halves, the parallel training set and the evaluation sets."""
        pictures = self.pictures("train")
        texts = {language: self.translations("train", language) for language in split.languages}
        split.add_halves(output, {language: list(map(Caption, lines, pictures)) for language, lines in texts.items()})
        output.add_aligned("parallel/train", texts, pictures)
        self._add_evaluation_sets(output, split.languages)

    def add_task2(self, output: Output, split: Split) -> None:
        """Five independent captions a picture: all of them as comparable corpora, and their unpaired halves."""
        if unknown := set(split.languages) - set(_MAIN_LANGUAGES):
            raise InputError(f"task2 has no {min(unknown)}; choose from {', '.join(_MAIN_LANGUAGES)}")
        pictures = self.main.lines("data/task2/image_splits/train_images.txt")
        corpora = {}
        for language in split.languages:
            files = [_aligned(self.main, f"data/task2/raw/train.{n}.{language}.gz", pictures) for n in range(1, 6)]
            corpora[language] = [Caption(t, name) for name, *texts in zip(pictures, *files, strict=True) for t in texts]
            output.add_corpus(f"comparable/{language}", corpora[language])
        split.add_halves(output, corpora)
        self._add_evaluation_sets(output, split.languages)

    def _add_evaluation_sets(self, output: Output, languages: list[str]) -> None:
        for name, part in _EVALUATION_SETS.items():
            present = [language for language in languages if part != AMBIGUOUS_COCO or language in _MAIN_LANGUAGES]
            if len(present) > 1:
                texts = {language: self.translations(part, language) for language in present}
                output.add_aligned(name, texts, self.pictures(part))


def _aligned(repository: Repository, path: str, pictures: list[str]) -> list[str]:
    lines = repository.lines(path)
    if len(lines) != len(pictures):
        raise InputError(
            f"{path}: {len(lines):,} lines for {len(pictures):,} pictures; "
            f"use commit {repository.commit[:7]} of github.com/{repository.repository}"
        )
    return lines
