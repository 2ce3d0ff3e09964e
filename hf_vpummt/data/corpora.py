"""Whatever the user brings, read and checked once: text for each language, known pairs, and pictures."""

import hashlib
import json
import logging
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..text.analysis import Analysis
from ..text.languages import parse_language
from ..vision.extraction import extract_features
from ..vision.features import FeatureSpec
from ..vision.store import FeatureStore
from .corpus import carries_pictures, read_comparable, read_corpus, read_parallel
from .readers.sources import Source
from .readers.word_list import read_word_list

logger = logging.getLogger(__name__)

MIN_CAPTIONS = 50
HELD_OUT = 250

Sources = Mapping[str, Source]


@dataclass
class Captions:
    texts: list[str] = field(default_factory=list)
    images: list[str | None] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def add(self, texts: list[str], images: list[str | None]) -> range:
        self.texts += texts
        self.images += images
        return range(len(self) - len(texts), len(self))


class Corpora:
    """Lists hold one item for each of the two `languages`. Pairs are indices into `train`."""

    def __init__(
        self,
        mono: Sources | None = None,
        parallel: Sources | None = None,
        comparable: Sources | None = None,
        validation: Sources | None = None,
        encoding: str = "utf-8",
        languages: list[str] | None = None,
        word_list: str | Path | None = None,
    ) -> None:
        parallel, validation = (
            pairs[0] if pairs and isinstance(pairs, list) else pairs for pairs in (parallel, validation)
        )
        self.languages = _two_languages(mono, parallel, comparable, validation, languages)
        self.train, self.held_out, self.validation = ([Captions(), Captions()] for _ in range(3))
        self.parallel, self.comparable = np.zeros((0, 2), int), np.zeros((0, 2), int)
        self.store: FeatureStore | None = None
        self.word_list = read_word_list(word_list, encoding) if word_list else []
        self._carries_pictures = False

        if parallel:
            self.parallel = np.array(self._add_parallel(self.train, parallel, encoding)).T
        if validation:
            self._add_parallel(self.validation, validation, encoding)
        if comparable:
            self._add_comparable(comparable, encoding)
        for code, source in (mono or {}).items():
            self.train[self.languages.index(code)].add(*self._columns(read_corpus(source, encoding), "text", "image"))
        self._check()

    def attach_pictures(
        self,
        folder: str | Path | None,
        store: str | Path | FeatureStore | None,
        cache: Path,
        specs: list[FeatureSpec] | None,
        device: torch.device | str | None = None,
    ) -> None:
        """Open `store`, or extract into `cache`. Captions whose picture is not there go on without one."""
        groups = self.train + self.validation
        names = list(dict.fromkeys(name for captions in groups for name in captions.images if name))
        if store is not None:
            self.store = store if isinstance(store, FeatureStore) else FeatureStore(store)
        elif folder is not None or self._carries_pictures:
            self.store = extract_features(folder, cache, specs, names, device)
        elif names:
            logger.warning("The captions name pictures, but neither --images nor --features is given: using text only.")
        missing = dict.fromkeys(name for name in names if self.store is None or name not in self.store)
        if store is not None and self.store is not None:
            if len(missing) == len(names):
                raise InputError(
                    f"{self.store.path}: holds none of the {len(names):,} pictures that the captions name; "
                    "check their `image` column"
                )
            if missing:
                logger.warning(f"{len(missing):,} pictures are not in the store: {', '.join(list(missing)[:10])}")
        for captions in groups:
            captions.images = [None if name in missing else name for name in captions.images]

    def hold_out(self) -> None:
        """Set some captions aside to judge checkpoints. They are chosen by content, and leave with their repeats."""
        pairs = np.concatenate([self.parallel, self.comparable])
        by_hash = [sorted(set(captions.texts), key=lambda text: zlib.crc32(text.encode())) for captions in self.train]
        is_kept = []
        for side, (captions, held_out) in enumerate(zip(self.train, self.held_out, strict=True)):
            paired = {captions.texts[row] for row in pairs[:, side]}
            candidates = sorted(by_hash[side], key=paired.__contains__)  # Known pairs are too useful to give up.
            chosen = candidates[: max(1, min(HELD_OUT, len(candidates) // 25))]
            image_of = dict(zip(captions.texts, captions.images, strict=True))
            held_out.add(chosen, [image_of[text] for text in chosen])
            leaving = set(chosen)
            is_kept.append(np.array([text not in leaving for text in captions.texts]))
            rows = is_kept[-1].nonzero()[0]
            self.train[side] = Captions([captions.texts[row] for row in rows], [captions.images[row] for row in rows])

        def renumbered(pairs: np.ndarray) -> np.ndarray:
            pairs = pairs[is_kept[0][pairs[:, 0]] & is_kept[1][pairs[:, 1]]]
            return np.stack([kept.cumsum()[pairs[:, side]] - 1 for side, kept in enumerate(is_kept)], axis=1)

        self.parallel, self.comparable = renumbered(self.parallel), renumbered(self.comparable)

    @cached_property
    def analyses(self) -> list[Analysis]:
        return [Analysis(captions.texts) for captions in self.train]

    def paired_shares(self) -> dict[str, float]:
        """For each kind of pair, the share of captions that are in one."""
        kinds = {"parallel": self.parallel, "comparable": self.comparable}
        total = sum(map(len, self.train))
        return {kind: sum(len(np.unique(rows)) for rows in pairs.T) / total for kind, pairs in kinds.items()}

    def fingerprint(self) -> str:
        groups = self.train + self.held_out + self.validation
        features = (
            self.store.fingerprint(name for captions in groups for name in captions.images) if self.store else None
        )
        content = [self.languages, [vars(captions) for captions in groups], self.parallel.tolist(), features]
        return hashlib.sha256(json.dumps([*content, len(self.comparable), self.word_list]).encode()).hexdigest()

    def summary(self) -> dict[str, Any]:
        sides = list(zip(self.languages, self.train, strict=True))
        return {
            "captions": {code: len(captions) for code, captions in sides},
            "pictured_captions": {code: sum(map(bool, captions.images)) for code, captions in sides},
            "parallel_pairs": len(self.parallel),
            "comparable_pairs": len(self.comparable),
            "word_list_entries": len(self.word_list),
        }

    def _columns(self, dataset: Any, *names: str) -> list[list]:
        self._carries_pictures |= carries_pictures(dataset)
        return [dataset.data[name].to_pylist() for name in names]

    def _add_parallel(self, sides: list[Captions], sources: Sources, encoding: str) -> list[range]:
        pairs = read_parallel(sources[self.languages[0]], sources[self.languages[1]], encoding)
        *texts, images = self._columns(pairs, "first", "second", "image")
        return [captions.add(lines, images) for captions, lines in zip(sides, texts, strict=True)]

    def _add_comparable(self, sources: Sources, encoding: str) -> None:
        by_picture: list[dict[str | None, list[int]]] = [{}, {}]
        datasets = read_comparable(sources[self.languages[0]], sources[self.languages[1]], encoding)
        for captions, rows_of, dataset in zip(self.train, by_picture, datasets, strict=True):
            for row in captions.add(*self._columns(dataset, "text", "image")):
                rows_of.setdefault(captions.images[row], []).append(row)
        first, second = by_picture
        shared = [name for name in first if name and name in second]
        self.comparable = np.array([(a, b) for name in shared for a in first[name][:5] for b in second[name][:5]])

    def _check(self) -> None:
        distinct = [set(captions.texts) for captions in self.train]
        for code, texts in zip(self.languages, distinct, strict=True):
            if len(texts) < MIN_CAPTIONS:
                raise InputError(
                    f"{code}: only {len(texts)} different captions; give at least {MIN_CAPTIONS}, better thousands"
                )
        if len(distinct[0] & distinct[1]) > 0.5 * min(map(len, distinct)):
            raise InputError(f"{' and '.join(self.languages)} have mostly the same text; give a file for each language")


def _two_languages(
    mono: Sources | None,
    parallel: Sources | None,
    comparable: Sources | None,
    validation: Sources | None,
    known: list[str] | None,
) -> list[str]:
    named = list(dict.fromkeys(code for sources in (mono, parallel, comparable) for code in sources or {}))
    for code in named:
        parse_language(code)
    if len(named) != 2:
        raise InputError(f"Training needs exactly two languages, such as --mono en=FILE --mono ug=FILE; got {named}")
    for kind, codes in ("parallel", parallel), ("comparable", comparable), ("validation", validation), ("model", known):
        if codes and set(codes) != set(named):
            raise InputError(
                f"The training text is in {' and '.join(named)}, but the {kind} languages are {list(codes)}"
            )
    return known or named
