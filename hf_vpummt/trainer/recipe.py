"""A recipe is a model size, an optimiser and a list of stages. A stage is a weighted list of objectives."""

import difflib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    InstanceOf,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..objectives.settings import Noise, ObjectiveSettings, Settings, Share
from ..vision.store import FeatureStore
from .recipe_files import NamedRecipes, named_recipes, resolve_settings

LEAST_WEIGHT = 0.005
MODEL_SETTINGS = [
    *("vocab_size", "max_position_embeddings", "d_model", "activation_function", "dropout", "init_std"),
    *(f"{side}_{size}" for side in ("encoder", "decoder") for size in ("layers", "ffn_dim", "attention_heads")),
    *("use_concatenation", "use_gate", "use_alignment", "use_word_detectors", "fusion", "baseline"),
    *("alignment_weight", "alignment_temperature", "alignment_mse_weight"),
]


class StageCorpora(Settings):
    """The text of one stage, in place of the run's.

    Args:
        mono, parallel, comparable: As `Corpora` takes them.
        images, features: Its pictures, or their store. By default, the run's.
    """

    mono: Mapping[str, Any] | None = None
    parallel: Any = None
    comparable: Mapping[str, Any] | None = None
    images: str | Path | None = None
    features: str | Path | InstanceOf[FeatureStore] | None = None


class Stage(Settings):
    """A part of a run.

    Args:
        name: For the log.
        share: Of the run, relative to the other stages.
        objectives: Each one's rows in a step, in units of the batch size.
        pairs: For "parallel" and "comparable", their share of the rows where every caption has a partner.
        copy_encoder_to_decoder: Start the decoder from the encoder when the stage begins.
        corpora: Its own text. No dump holds this, so no saved model holds a path.
    """

    name: str
    share: PositiveFloat
    objectives: Annotated[dict[str, PositiveFloat], Field(min_length=1)]
    pairs: dict[Literal["parallel", "comparable"], Share] = {}
    copy_encoder_to_decoder: bool = False
    corpora: StageCorpora | None = Field(None, exclude=True)

    def fitted_to(self, paired: Mapping[str, float]) -> "Stage":
        """With `pairs` among the objectives.

        Args:
            paired: For each kind of pair, the share of captions that have a partner.
        """
        for name in self.objectives.keys() & {name for name, share in paired.items() if not share}:
            raise InputError(f"the recipe's stage {self.name!r} needs --{name} data; give some, or another recipe")
        weights = dict(self.objectives)
        total = sum(weights.values())
        for name in sorted(self.pairs):  # Parallel pairs come last, and so have first claim.
            share = self.pairs[name] * paired[name] ** 0.5
            weights = {other: (1 - share) * weight for other, weight in weights.items()}
            weights[name] = weights.get(name, 0) + share * total
        kept = {name: weight for name, weight in weights.items() if weight >= LEAST_WEIGHT * total}
        return self.model_copy(update={"objectives": kept or weights, "pairs": {}})


class Recipe(ObjectiveSettings):
    """docs/recipes.md explains each setting."""

    model: dict[str, Any] = {}
    stages: Annotated[list[Stage], Field(min_length=1)]
    epochs: PositiveFloat
    min_steps: PositiveInt = 1
    batch_size: PositiveInt = 64
    steps_per_round: PositiveInt = 1
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: NonNegativeFloat = 1e-4
    schedule: Literal["linear", "inverse_sqrt"] = "inverse_sqrt"
    warmup_steps: NonNegativeInt | Annotated[float, Field(gt=0, lt=1)] = 4000
    weight_decay: NonNegativeFloat = 0
    max_grad_norm: NonNegativeFloat = 5
    dropout_per_epoch: Share = 0
    num_beams: PositiveInt = 8
    length_penalty: float = 1

    @field_validator("model")
    @classmethod
    def _buildable(cls, model: dict[str, Any]) -> dict[str, Any]:
        for name, value in model.items():
            if name not in MODEL_SETTINGS:
                raise ValueError(f"unknown setting {name}; choose from {', '.join(MODEL_SETTINGS)}")
            if isinstance(value, list | dict):
                raise ValueError(f"{name} takes a single value")
        try:
            config = VPUMMTConfig(**model)
        except Exception as error:  # huggingface_hub's own class
            raise ValueError(" ".join(str(error).split())) from None
        if config.d_model % config.encoder_attention_heads or config.d_model % config.decoder_attention_heads:
            raise ValueError("d_model must be a multiple of the number of attention heads")
        if config.fusion != VPUMMTConfig.fusion and not config.use_gate:
            raise ValueError("a fusion needs use_gate: true")
        return model

    def check_objectives(self, known: Collection[str]) -> None:
        """Refuse a recipe that names an objective which the trainer does not have.

        Args:
            known: The names of the package's objectives and the user's.
        """
        named = [name for stage in self.stages for name in stage.objectives]
        for name in [*named, *self.noise, *self.objectives_without_pictures]:
            if name not in known:
                raise InputError(
                    f"recipe: unknown objective {name!r}; choose from {', '.join(known)}, "
                    "or pass your own to the trainer as objectives="
                )


def load_recipe(
    recipe: str | Path | dict[str, Any], changes: Mapping[str, Any] | None = None, named: NamedRecipes | None = None
) -> Recipe:
    """Read and check a recipe.

    Args:
        recipe: A name, a YAML file or a dict. `base: NAME` starts from another recipe and changes what it lists.
        changes: Settings that replace the recipe's.
        named: What names stand for, if not the package's present recipes.
    """
    settings = resolve_settings(recipe, {**named_recipes(), **(named or {})})
    try:
        return Recipe(**{**settings, **(changes or {})})
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place = ".".join(map(str, error["loc"]))
        problem = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            known = [name for kind in (Recipe, Stage, StageCorpora, Noise) for name in kind.model_fields]
            (nearest,) = difflib.get_close_matches(str(error["loc"][-1]), known, n=1, cutoff=0)
            problem = f"unknown setting; the nearest is {nearest}"
        is_in_a_file = not isinstance(recipe, dict) and error["loc"][0] not in (changes or {})
        raise InputError(f"{recipe if is_in_a_file else 'recipe'}: {place}: {problem}") from None
