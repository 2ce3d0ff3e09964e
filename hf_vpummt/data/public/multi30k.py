"""Multi30k (Elliott et al. 2016, 2017) and Multi30k-Distant (Tayir et al. 2024)."""

import random
import re
from dataclasses import dataclass

from rapidfuzz import fuzz

from ...errors import InputError
from ..readers.captions import Caption
from .halves import Split
from .output import Output
from .repositories import Repository

AMBIGUOUS_COCO = "test_2017_mscoco"

_MAIN_LANGUAGES = ("en", "de")
_DISTANT_FILES = {"ug": "uyghur/{}.uy.gz", "zh": "chinese/{}.zh.gz", "ja": "japanese/{}.jp.gz"}
_EVALUATION_SETS = {"val": "val", "test2016": "test_2016_flickr", "ambiguous-coco": AMBIGUOUS_COCO}
_MISALIGNED_UYGHUR = range(25_710, 25_743)  # training lines, from 1, that describe other pictures
# One task2 caption a picture, by its place among the five, for corpora that differ in length and style.
_INDEPENDENT_CORPORA = {"en": ("en-wordy", 0), "de": ("de-independent", 1)}
_STRAY_SPACE = re.compile(r"(?<![!-~]) | (?![!-~])")
_ASCII_STOP = re.compile(r"[.,](?!\d)")


@dataclass(frozen=True)
class Multi30k:
    """The text of both data sets.

    Args:
        main: Multi30k's repository.
        distant: Multi30k-Distant's.
    """

    main: Repository
    distant: Repository

    def pictures(self, part: str) -> list[str]:
        """The picture of each line.

        Args:
            part: "train", "val" or a test set, as the repository names it.
        """
        return self.main.lines(f"data/task1/image_splits/{part}.txt")

    def translations(self, part: str, language: str) -> list[str]:
        """One line for each of `pictures(part)`. Known faults are left blank.

        Args:
            part: "train", "val" or a test set, as the repository names it.
            language: Its code.
        """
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
        """The unpaired halves, the parallel training set and the evaluation sets.

        Args:
            output: Where the files are gathered.
            split: The languages and how the pictures are divided.
        """
        pictures = self.pictures("train")
        texts = {language: self.translations("train", language) for language in split.languages}
        split.add_halves(output, {language: list(map(Caption, lines, pictures)) for language, lines in texts.items()})
        output.add_aligned("parallel/train", texts, pictures)
        self._add_evaluation_sets(output, split.languages)

    def add_task2(self, output: Output, split: Split) -> None:
        """Five independent captions a picture: all of them as comparable corpora, and their unpaired halves.

        Args:
            output: Where the files are gathered.
            split: The languages and how the pictures are divided.
        """
        if unknown := set(split.languages) - set(_MAIN_LANGUAGES):
            raise InputError(f"task2 has no {min(unknown)}; choose from {', '.join(_MAIN_LANGUAGES)}")
        corpora = {}
        one_a_picture = {}
        for language in split.languages:
            captions = self._task2_captions(language)
            file_name, place = _INDEPENDENT_CORPORA[language]
            one_a_picture[language] = file_name, [Caption(texts[place], name) for name, texts in captions.items()]
            corpora[language] = [Caption(text, name) for name, texts in captions.items() for text in texts]
            output.add_corpus(f"comparable/{language}", corpora[language], is_comparable=True)
        halves = split.add_halves(output, corpora)
        for language, (file_name, single) in one_a_picture.items():
            output.add_corpus(file_name, (caption for caption in single if caption.image in halves[language]))
        self._add_evaluation_sets(output, split.languages)

    def add_comparable_japanese(self, output: Output, all_pairs: bool, seed: int) -> None:
        """Each Japanese line with one, or all, of its picture's English captions that it does not translate.

        Args:
            output: Where the files are gathered.
            all_pairs: Whether to take all.
            seed: For the choice of one.
        """
        captions = self._task2_captions("en")
        choose = random.Random(seed).choice
        english, japanese = [], []
        texts = (self.translations("train", language) for language in ("en", "ja"))
        for name, source, translation in zip(self.pictures("train"), *texts, strict=True):
            others = sorted(captions[name], key=lambda text: fuzz.ratio(text, source))[:-1]  # Some were corrected.
            english += [Caption(text, name) for text in (others if all_pairs else [choose(others)])]
            japanese.append(Caption(_in_japanese_style(translation), name))
        output.add_corpus("comparable/en", english, is_comparable=True)
        output.add_corpus("comparable/ja", japanese, is_comparable=True)

    def _task2_captions(self, language: str) -> dict[str, list[str]]:
        pictures = self.main.lines("data/task2/image_splits/train_images.txt")
        files = [_aligned(self.main, f"data/task2/raw/train.{n}.{language}.gz", pictures) for n in range(1, 6)]
        return {name: texts for name, *texts in zip(pictures, *files, strict=True)}

    def _add_evaluation_sets(self, output: Output, languages: list[str]) -> None:
        for name, part in _EVALUATION_SETS.items():
            present = [language for language in languages if part != AMBIGUOUS_COCO or language in _MAIN_LANGUAGES]
            if len(present) > 1:
                texts = {language: self.translations(part, language) for language in present}
                output.add_aligned(name, texts, self.pictures(part))


def _in_japanese_style(text: str) -> str:
    """The machine translations have English punctuation, and spaces between phrases."""
    return _STRAY_SPACE.sub("", _ASCII_STOP.sub(lambda stop: "。" if stop[0] == "." else "、", text))


def _aligned(repository: Repository, path: str, pictures: list[str]) -> list[str]:
    lines = repository.lines(path)
    if len(lines) != len(pictures):
        raise InputError(
            f"{path}: {len(lines):,} lines for {len(pictures):,} pictures; "
            f"use commit {repository.commit[:7]} of github.com/{repository.repository}"
        )
    return lines
