"""The part of a recipe that objectives read. docs/recipes.md explains each setting."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Settings among which an unknown one is an error."""

    model_config = ConfigDict(extra="forbid")


class Noise(Settings):
    """How an objective's sources are damaged.

    Args:
        shuffle: Each token moves fewer places than this.
        drop: The share of tokens that are left out.
        blank: The share of tokens that are masked.
    """

    shuffle: NonNegativeFloat = 0
    drop: Share = 0
    blank: Share = 0


class ObjectiveSettings(Settings):
    """An unfinished run takes the default of a setting that it did not record, so each default means "off"."""

    label_smoothing: Share = 0
    softmax_samples: PositiveInt | None = None
    noise: dict[str, Noise] = {}
    picture_dropout: Share = 0
    picture_noise: NonNegativeFloat = 0
    objectives_without_pictures: list[str] = []
    mask_rate: Share = 0.15
    embedding_pull: Share = 0
    temperature: NonNegativeFloat = 0
    balance: bool = False
    splicing: bool = False
    max_imbalance: Annotated[float, Field(ge=1)] | None = None
    coverage_reward: NonNegativeFloat = 0
    literal_rate: Share = 0
    closest_pairs: Annotated[float, Field(gt=0, le=1)] = 1
    matched_captions: PositiveInt | None = None
    sentence_weights: bool = False
