"""A picture-and-text model that vouches for the words of one language."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from ..text.languages import parse_language
from ..vision.backbones import feature_specs
from ..vision.features import FeatureSpec
from ..vision.store import SHARD_PICTURES, FeatureStore
from ..vision.text_tower import TextTower, has_text_tower

DEFAULT_MODEL = "google/siglip-base-patch16-224"
GROUNDING_BACKBONE = f"{DEFAULT_MODEL}:global,grid=4"


class Grounding:
    """Words of one language, and pictures, as vectors in one space. No text of the other language may be given to it.

    Args:
        language: The code of the language that the model knows.
        store: Has rows for which `can_ground` holds.
        names: The run's pictures, all of which the store has.
        device: Where the model's text half runs.

    Attributes:
        tower: That half.
    """

    def __init__(
        self, language: str, store: FeatureStore, names: Sequence[str], device: torch.device | str | None = None
    ) -> None:
        place = next(place for place, spec in enumerate(store.specs) if has_text_tower(spec))
        self.language = language
        self.store = store
        self.names = list(names)
        self.tower = TextTower(store.specs[place], device)
        self._spec = store.specs[place]
        self._row = sum(spec.count for spec in store.specs[:place])

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """[words, dim], of length one. They are cached on disk.

        Args:
            words: Of the grounded language only.
        """
        return self.tower.word_vectors(words)

    def picture_vectors(self, names: Sequence[str]) -> Tensor:
        """[pictures, dim], of length one.

        Args:
            names: Of pictures in the store.
        """
        vectors = torch.empty(len(names), self._spec.dim)
        for start in range(0, len(names), SHARD_PICTURES):
            pictures = filter(None, self.store.read(names[start : start + SHARD_PICTURES]))
            for row, picture in enumerate(pictures, start):
                vectors[row] = picture.features[self._row, : self._spec.dim]
        return normalize(vectors)

    def summary(self) -> dict[str, str]:
        """What a model records of it. A folder goes by its own name, without its path."""
        name = self.tower.name
        return {"language": self.language, "model": Path(name).name if Path(name).is_absolute() else name}


def can_ground(specs: Sequence[FeatureSpec]) -> bool:
    """Whether any of some rows can be compared with words.

    Args:
        specs: Those of a store, or of one that is to be made.
    """
    return any(map(has_text_tower, specs))


def default_specs() -> list[FeatureSpec]:
    """The rows of a grounded run that names no backbone. They serve the translator too."""
    return feature_specs(GROUNDING_BACKBONE)


def check_language(language: str, specs: Sequence[FeatureSpec]) -> None:
    """Refuse a language that the default model is known not to read. Of other models, the user is the judge.

    Args:
        language: The one to ground.
        specs: Rows for which `can_ground` holds.
    """
    model = next(filter(has_text_tower, specs)).backbone
    if model == DEFAULT_MODEL and parse_language(language)[0] != "en":
        raise InputError(
            f"--ground {language}: {model} knows English only; ground en, "
            f"or give --images and a SigLIP that knows {language} as --backbone"
        )
