"""Whatever the user brings, read and checked once: text for each language, known pairs, and pictures."""

import hashlib
import json
import logging
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..text.corpus_reading import ReadCorpus
from ..text.language_names import usual_script
from ..text.scripts import main_script
from ..vision.extraction import extract_features
from ..vision.features import FeatureSpec
from ..vision.names import available_pictures, no_picture_named
from ..vision.pictures import PictureFolder
from ..vision.store import MANIFEST, FeatureStore
from .grounding import GROUNDING_BACKBONE, Grounding, can_ground, check_language, default_specs
from .pairs import Pair
from .readers.captions import Caption
from .readers.encodings import Encoding, encoding_of
from .readers.word_list import WordSheet, read_word_sheet
from .reading import CorpusReader, Parallel, Sources

logger = logging.getLogger(__name__)

MIN_CAPTIONS = 50
HELD_OUT = 250
COMPARED_CAPTIONS = 5  # of each language, for one picture


@dataclass
class Captions:
    """One language's sentences.

    Args:
        texts: The cleaned captions.
        images: For each, its picture's name or None.
    """

    texts: list[str] = field(default_factory=list)
    images: list[str | None] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def add(self, texts: list[str], images: list[str | None]) -> range:
        """Append captions, and return their rows.

        Args:
            texts: The cleaned captions.
            images: For each, its picture's name or None.
        """
        self.texts += texts
        self.images += images
        return range(len(self) - len(texts), len(self))


class Corpora:
    """The text of a run. `train`, `held_out` and `validation` hold `Captions` for each of the two `languages`.

    The attributes `parallel` and `comparable` are [pairs, 2] arrays of rows of `train`.

    Args:
        mono: For each language code, a source or a list of them. A source is a file, a folder, `hf:OWNER/NAME` or a
            `datasets.Dataset`.
        parallel: Translations: sources for each language that pair by line, or one table with a column for each
            language or a `translation` column, or a list of those.
        comparable: Like `mono`, for captions of the same pictures.
        validation: Like `parallel`, for translations that choose the checkpoint.
        encoding: That of text files without a byte-order mark, or one for each language.
        languages: Those of a model that training goes on from. By default, the sources' in the order given.
        word_list: A file of words and their translations.
        ground: The language for whose words a picture-and-text model vouches. It may have no captions, and is then
            the second. That is enough for a lexicon, but not for training.

    Attributes:
        grounding: That model, once the pictures are attached.
    """

    def __init__(
        self,
        mono: Sources | None = None,
        parallel: Parallel | None = None,
        comparable: Sources | None = None,
        validation: Parallel | None = None,
        encoding: Encoding = "utf-8",
        languages: list[str] | None = None,
        word_list: str | Path | None = None,
        ground: str | None = None,
    ) -> None:
        if ground and mono and len(mono) == 1 and not (parallel or comparable):
            mono = {**mono, ground: mono.get(ground, [])}
        self.reader = CorpusReader([mono, parallel, comparable], encoding, languages)
        self.languages = self.reader.languages
        if ground and ground not in self.languages:
            raise InputError(f"--ground {ground}: the text is in {' and '.join(self.languages)}; name one of those")
        self.ground = ground
        self.grounding: Grounding | None = None
        self.has_one_language = bool(ground and mono and mono.get(ground) == [] and not (parallel or comparable))
        self.train = [Captions(), Captions()]
        self.held_out = [Captions(), Captions()]
        self.validation = [Captions(), Captions()]
        self.store: FeatureStore | None = None

        self._word_sheet = WordSheet(None, [])
        if word_list:
            self._word_sheet = read_word_sheet(word_list, encoding_of(encoding), self.languages)
            if not self._word_sheet.entries:
                logger.warning(f"{word_list}: no row has both a word and its translation, so the list is not used.")
        self.word_list = self._word_sheet.pairs(self.languages)
        self.parallel = _add_pairs(self.train, self.reader.parallel(parallel))
        _add_pairs(self.validation, self.reader.parallel(validation, "validation"))
        self.comparable = self._add_comparable(comparable) if comparable else np.zeros((0, 2), int)
        for language, captions in zip(self.languages, self.train, strict=True):
            _add_captions(captions, self.reader.mono(mono or {}, language))
        self._check()

    def attach_pictures(
        self,
        folder: str | Path | None,
        store: str | Path | FeatureStore | None,
        cache: Path,
        specs: list[FeatureSpec] | None,
        device: torch.device | str | None = None,
    ) -> None:
        """Set `store` and `grounding`. Captions whose picture is not there go on without one.

        Args:
            folder: The pictures. Names that are absolute paths need none.
            store: Their features, in place of `folder`.
            cache: Where the features of `folder` are extracted to.
            specs: What to extract. By default, what `cache` holds or else the default backbone's rows, which in a
                grounded run is the picture-and-text model.
            device: Where the backbone runs.
        """
        groups = self.train + self.validation
        names = self._picture_names()
        extract = partial(extract_features, device=device, is_cache=True)
        available: set[str] = set()
        if self.ground and store is None and specs is None and (cache / MANIFEST).exists():
            specs = FeatureStore(cache).specs
        if store is not None and not isinstance(store, FeatureStore):
            store = FeatureStore(store)
        grounding_specs = self._grounding_specs(folder, store, specs) if self.ground else None
        if store is not None:
            self.store = store
            self.check_picture_names(self.store, self.store.path)
            available = available_pictures(names, self.store, self.store.path)
        elif folder is not None or any(Path(name).is_absolute() for name in names):
            self.check_picture_names(PictureFolder(folder), folder or "this machine")
            self.store = extract(folder, cache, specs or grounding_specs, names)  # It reports gaps.
            available = set(filter(self.store.__contains__, names))
        elif names:
            logger.warning("The captions name pictures, but neither --images nor --features is given: using text only.")
        if self.ground and self.store is not None:
            own_store = self.store
            if not can_ground(own_store.specs):
                own_store = extract(folder, cache / "grounding", grounding_specs, sorted(available))
            self.grounding = Grounding(self.ground, own_store, sorted(available), device)
        for captions in groups:
            captions.images = [name if name in available else None for name in captions.images]
        for language, captions in zip(self.languages, self.train, strict=True):
            if self.ground not in (None, language) and not any(captions.images):
                raise InputError(
                    f"--ground {self.ground} needs pictures of the captions in {language}, but none has one"
                )
            if self.store is not None and self.ground is None and not any(captions.images):
                logger.warning(f"No caption in {language} has a picture, so pictures cannot link the two languages.")

    def check_picture_names(self, pictures: FeatureStore | PictureFolder, place: str | Path) -> None:
        """Refuse text that names no pictures, or names them in a column that was not read.

        Args:
            pictures: Those at hand.
            place: Their folder or store, for the message.
        """
        self.reader.check_unread_columns(pictures, place)
        if not any(any(captions.images) for captions in self.train + self.validation):
            raise no_picture_named(place)

    def hold_out(self) -> None:
        """Set some captions aside to judge checkpoints. They are chosen by content, and leave with their repeats."""
        pairs = np.concatenate([self.parallel, self.comparable])
        is_kept = [self._hold_out_side(side, pairs[:, side]) for side in (0, 1)]
        self.parallel = renumbered(self.parallel, is_kept)
        self.comparable = renumbered(self.comparable, is_kept)

    @cached_property
    def analyses(self) -> list[ReadCorpus]:
        """The words and stems of each language's training captions. With `has_one_language`, only the first's."""
        sides = zip(self.languages, self.train, strict=True)
        return [ReadCorpus(captions.texts, code) for code, captions in sides if captions]

    def paired_shares(self) -> dict[str, float]:
        """For each kind of pair, the share of captions that are in one."""
        kinds = {"parallel": self.parallel, "comparable": self.comparable}
        total = sum(map(len, self.train))
        return {kind: sum(len(np.unique(rows)) for rows in pairs.T) / total for kind, pairs in kinds.items()}

    def fingerprint(self) -> str:
        """Changes with the text, the pairs, the word list, the features or the grounding, and so bars a resumption."""
        groups = self.train + self.held_out + self.validation
        features = self.store.fingerprint(self._picture_names()) if self.store else None
        headings, entries = self._word_sheet
        word_rows = [headings, *entries] if headings else entries
        content = [self.languages, list(map(vars, groups)), self.parallel.tolist(), features, len(self.comparable)]
        if self.grounding:
            content += [self.grounding.summary(), self.grounding.store.fingerprint(self._picture_names())]
        return hashlib.sha256(json.dumps([*content, word_rows]).encode()).hexdigest()

    def summary(self) -> dict[str, Any]:
        """The counts that a model's card shows."""
        sides = list(zip(self.languages, self.train, strict=True))
        summary: dict[str, Any] = {
            "captions": {code: len(captions) for code, captions in sides},
            "pictured_captions": {code: sum(map(bool, captions.images)) for code, captions in sides},
            "parallel_pairs": len(self.parallel),
            "comparable_pairs": len(self.comparable),
            "word_list_entries": len(self.word_list),
        }
        return summary | {"grounded": self.grounding.summary()} if self.grounding else summary

    def _picture_names(self) -> list[str]:
        groups = self.train + self.held_out + self.validation
        return list(dict.fromkeys(name for captions in groups for name in captions.images if name))

    def _grounding_specs(
        self, folder: str | Path | None, store: FeatureStore | None, specs: list[FeatureSpec] | None
    ) -> list[FeatureSpec]:
        """The rows that ground the words. What cannot work is refused here, before any picture is encoded."""
        if store is not None:
            specs = store.specs
            if not can_ground(specs):
                raise InputError(
                    f"{store.path}: --ground needs the features of a picture-and-text model; give --images instead, "
                    f"or extract to a new folder with --backbone {GROUNDING_BACKBONE}"
                )
        elif folder is None and not any(Path(name).is_absolute() for name in self._picture_names()):
            raise InputError("--ground compares words with pictures; add --images DIR or --features DIR")
        specs = specs if specs and can_ground(specs) else default_specs()
        check_language(str(self.ground), specs)
        return specs

    def _hold_out_side(self, side: int, paired_rows: np.ndarray) -> np.ndarray:
        """Move one language's chosen captions to `held_out`, and return which of its rows stay."""
        captions = self.train[side]
        paired = {captions.texts[row] for row in paired_rows}
        by_hash = sorted(set(captions.texts), key=lambda text: zlib.crc32(text.encode()))
        candidates = sorted(by_hash, key=paired.__contains__)  # Known pairs are too useful to give up.
        chosen = candidates[: max(1, min(HELD_OUT, len(candidates) // 25))]
        image_of = dict(zip(captions.texts, captions.images, strict=True))
        self.held_out[side].add(chosen, [image_of[text] for text in chosen])
        leaving = set(chosen)
        is_kept = np.array([text not in leaving for text in captions.texts])
        rows = is_kept.nonzero()[0]
        self.train[side] = Captions([captions.texts[row] for row in rows], [captions.images[row] for row in rows])
        return is_kept

    def _add_comparable(self, sources: Sources) -> np.ndarray:
        first: dict[str | None, list[int]] = defaultdict(list)  # the rows of each picture
        second: dict[str | None, list[int]] = defaultdict(list)
        for captions, rows_of, added in zip(self.train, (first, second), self.reader.comparable(sources), strict=True):
            for row in _add_captions(captions, added):
                rows_of[captions.images[row]].append(row)
        pairs: list[tuple[int, int]] = []
        for name in filter(None, first):
            pairs += product(_compared(first[name], self.train[0]), _compared(second[name], self.train[1]))
        return np.array(pairs)

    def _check(self) -> None:
        distinct = [set(captions.texts) for captions in self.train]
        for code, texts in zip(self.languages, distinct, strict=True):
            if len(texts) < MIN_CAPTIONS and not (self.has_one_language and code == self.ground):
                raise InputError(
                    f"{code}: only {len(texts)} different captions; give at least {MIN_CAPTIONS}, better thousands"
                )
        if len(distinct[0] & distinct[1]) > 0.5 * min(map(len, distinct)):
            raise InputError(f"{' and '.join(self.languages)} have mostly the same text; give a file for each language")
        scripts = [main_script(captions.texts[:MIN_CAPTIONS]) for captions in self.train]
        if len(set(scripts) - {None}) == 2 and scripts[::-1] == list(map(usual_script, self.languages)):
            raise InputError(
                f"the {self.languages[0]} text is in {scripts[0]} script, and the {self.languages[1]} text in "
                f"{scripts[1]}; exchange their codes, or add the script to each, as in sr-Latn"
            )


def renumbered(pairs: np.ndarray, is_kept: list[np.ndarray]) -> np.ndarray:
    """The pairs whose two rows stay, by the numbers that those rows have once the others have gone.

    Args:
        pairs: [pairs, 2]: rows of each language's captions.
        is_kept: For each of those captions.
    """
    pairs = pairs[is_kept[0][pairs[:, 0]] & is_kept[1][pairs[:, 1]]]
    return np.stack([kept.cumsum()[pairs[:, side]] - 1 for side, kept in enumerate(is_kept)], axis=1)


def _compared(rows: list[int], captions: Captions) -> list[int]:
    """The first few of a picture's rows. A repeated caption comes after all that differ."""
    first_rows = {captions.texts[row]: row for row in reversed(rows)}
    return sorted(rows, key=lambda row: first_rows[captions.texts[row]] != row)[:COMPARED_CAPTIONS]


def _add_captions(captions: Captions, added: Sequence[Caption]) -> range:
    return captions.add([text for text, _ in added], [name for _, name in added])


def _add_pairs(sides: list[Captions], pairs: Sequence[Pair]) -> np.ndarray:
    names = [pair.image for pair in pairs]
    first_rows = sides[0].add([pair.first for pair in pairs], names)
    second_rows = sides[1].add([pair.second for pair in pairs], names)
    return np.array([first_rows, second_rows], int).T
