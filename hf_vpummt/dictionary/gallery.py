"""Each word's typical pictures, as thumbnails of a bounded total size."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore
from ..vision.thumbnails import thumbnail_uri
from .concordance import Concordance

PICTURES_OF_A_WORD = 3
SIDE = 128  # pixels
MOST_BYTES = 8_000_000
MOST_PICTURES = 20_000  # of each language, to choose from
REUSE_BONUS = 0.1  # What a picture gains, as a cosine, by being in the page already.

Stem = tuple[int, int]  # its language's index, and its id


class Gallery:
    """Chooses and shrinks the pictures.

    Args:
        concordances: Each language's.
        stems: Those that want pictures, most deserving first.
        store: The pictures' features.
        folder: Their files.

    Attributes:
        thumbnails: The `data:` URI of each chosen picture, by name.
        chosen: The names of each stem's pictures.
    """

    def __init__(
        self, concordances: Sequence[Concordance], stems: Sequence[Stem], store: FeatureStore, folder: PictureFolder
    ) -> None:
        self.thumbnails: dict[str, str] = {}
        self.chosen: dict[Stem, list[str]] = defaultdict(list)
        self._folder = folder
        self._unreadable: set[str] = set()
        self._bytes_left = MOST_BYTES
        vectors = [_PictureVectors(concordance, store, folder) for concordance in concordances]
        rankings = {(side, stem): vectors[side].typicality(stem) for side, stem in stems}
        for _ in range(PICTURES_OF_A_WORD):  # Every word gets one before any gets a second.
            for stem, typicality in rankings.items():
                if name := self._choose(typicality):
                    self.chosen[stem].append(name)
                    del typicality[name]

    def _choose(self, typicality: dict[str, float]) -> str | None:
        def worth(name: str) -> float:
            return typicality[name] + REUSE_BONUS * (name in self.thumbnails)

        return next(filter(self._embed, sorted(typicality, key=worth, reverse=True)), None)

    def _embed(self, name: str) -> bool:
        if name not in self.thumbnails and name not in self._unreadable and self._bytes_left > 0:
            try:
                self.thumbnails[name] = thumbnail_uri(str(self._folder.find(name)), SIDE)
                self._bytes_left -= len(self.thumbnails[name])
            except InputError:
                self._unreadable.add(name)
        return name in self.thumbnails


class _PictureVectors:
    """One language's pictures, as centred vectors of length one."""

    def __init__(self, concordance: Concordance, store: FeatureStore, folder: PictureFolder) -> None:
        self._concordance = concordance
        images = concordance.captions.images
        self._names = [name for name in dict.fromkeys(images) if name and name in folder][:MOST_PICTURES]
        ids: dict[str | None, int] = {name: index for index, name in enumerate(self._names)}
        self._picture_of = np.array([ids.get(name, -1) for name in images], int)
        self._vectors = _centred([normalize(store[name].features).mean(0) for name in self._names])

    def typicality(self, stem: int) -> dict[str, float]:
        """How like the mean of a stem's pictures each of them is."""
        pictures = np.unique(self._picture_of[self._concordance.rows(stem)])
        pictures = pictures[pictures >= 0]
        vectors = self._vectors[pictures]
        cosines = vectors @ normalize(vectors.sum(0), dim=0)
        return {self._names[picture]: cosine for picture, cosine in zip(pictures, cosines.tolist(), strict=True)}


def _centred(vectors: list[Tensor]) -> Tensor:
    if not vectors:
        return torch.zeros(0, 1)
    stacked = torch.stack(vectors)
    return normalize(stacked - stacked.mean(0))
