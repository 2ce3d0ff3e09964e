"""A recipe is a model size, an optimiser and a list of stages. A stage is a weighted list of objectives."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from ..configuration_vpummt import VPUMMTConfig
from ..data.readers.lines import read_text
from ..errors import InputError

RECIPES = Path(__file__).with_name("recipes")
LEAST_WEIGHT = 0.005
MODEL_SETTINGS = [
    *("vocab_size", "max_position_embeddings", "d_model", "activation_function", "dropout", "init_std"),
    *(f"{side}_{size}" for side in ("encoder", "decoder") for size in ("layers", "ffn_dim", "attention_heads")),
    *("use_concatenation", "use_gate", "use_alignment", "baseline"),
    *("alignment_weight", "alignment_temperature", "alignment_mse_weight"),
]

Objective = Literal["masked", "denoising", "word_by_word", "back_translation", "parallel", "comparable"]
Paired = Literal["parallel", "comparable"]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Noise(Settings):
    shuffle: Annotated[float, Field(ge=0)] = 0
    drop: Share = 0
    blank: Share = 0


class Stage(Settings):
    name: str
    share: PositiveFloat  # of the run, relative to the other stages
    objectives: Annotated[dict[Objective, PositiveFloat], Field(min_length=1)]
    pairs: dict[Paired, Share] = {}  # their share of the rows where every caption has a partner
    copy_encoder_to_decoder: bool = False

    @model_validator(mode="after")
    def _masking_stands_alone(self) -> "Stage":
        if "masked" in self.objectives and (len(self.objectives) > 1 or self.pairs):
            raise ValueError("`masked` trains the encoder alone, so give it a stage of its own")
        return self

    def fitted_to(self, paired: Mapping[str, float]) -> "Stage":
        """With `pairs` among the objectives. `paired` is the share of captions that have a partner of each kind."""
        for name in self.objectives.keys() & {name for name, share in paired.items() if not share}:
            raise InputError(f"the recipe's stage {self.name!r} needs --{name} data; give some, or another recipe")
        weights, total = dict(self.objectives), sum(self.objectives.values())
        for name in sorted(self.pairs):  # Parallel pairs come last, and so have first claim.
            share = self.pairs[name] * paired[name] ** 0.5
            weights = {other: (1 - share) * weight for other, weight in weights.items()}
            weights[name] = weights.get(name, 0) + share * total
        kept = {name: weight for name, weight in weights.items() if weight >= LEAST_WEIGHT * total}
        return self.model_copy(update={"objectives": kept or weights, "pairs": {}})


class Recipe(Settings):
    """docs/recipes.md explains each setting."""

    model: dict[str, Any] = {}
    stages: Annotated[list[Stage], Field(min_length=1)]
    epochs: PositiveFloat
    min_steps: PositiveInt = 1
    batch_size: PositiveInt = 64
    steps_per_round: PositiveInt = 1
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: PositiveFloat = 1e-4
    schedule: Literal["linear", "inverse_sqrt"] = "inverse_sqrt"
    warmup_steps: PositiveInt = 4000
    weight_decay: Annotated[float, Field(ge=0)] = 0
    max_grad_norm: PositiveFloat = 5
    dropout_per_epoch: Share = 0
    label_smoothing: Share = 0
    mask_rate: Share = 0.15
    noise: dict[Objective, Noise] = {}
    temperature: Annotated[float, Field(ge=0)] = 0
    softmax_samples: PositiveInt | None = None
    balance: bool = False
    literal_rate: Share = 0
    closest_pairs: Annotated[float, Field(gt=0, le=1)] = 1
    matched_captions: PositiveInt | None = None
    sentence_weights: bool = False
    picture_dropout: Share = 0
    picture_noise: Annotated[float, Field(ge=0)] = 0
    objectives_without_pictures: list[Objective] = []
    num_beams: PositiveInt = 8
    length_penalty: float = 1

    @field_validator("model")
    @classmethod
    def _buildable(cls, model: dict[str, Any]) -> dict[str, Any]:
        for name in model.keys() - MODEL_SETTINGS:
            raise ValueError(f"unknown setting {name}; choose from {', '.join(MODEL_SETTINGS)}")
        try:
            config = VPUMMTConfig(**model)
        except Exception as error:  # huggingface_hub's own class
            raise ValueError(" ".join(str(error).split())) from None
        if config.d_model % config.encoder_attention_heads or config.d_model % config.decoder_attention_heads:
            raise ValueError("d_model must be a multiple of the number of attention heads")
        return model

    def fitted_to(self, paired: Mapping[str, float]) -> "Recipe":
        if self.model.get("baseline") and self.uses("masked"):
            raise InputError("a recurrent baseline has no `masked` objective; leave out that stage")
        return self.model_copy(update={"stages": [stage.fitted_to(paired) for stage in self.stages]})

    def uses(self, objective: Objective) -> bool:
        return any(objective in stage.objectives for stage in self.stages)


def load_recipe(recipe: str | Path | dict[str, Any]) -> Recipe:
    """From a name, a YAML file or a dict. `base: NAME` starts from another recipe and changes what it lists."""
    settings = _resolve(recipe, Path(), ())
    try:
        return Recipe(**settings)
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place, problem = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            known = [*Recipe.model_fields, *Stage.model_fields, *Noise.model_fields]
            problem = (
                f"unknown setting; the nearest is {difflib.get_close_matches(str(error['loc'][-1]), known, 1, 0)[0]}"
            )
        raise InputError(f"{'recipe' if isinstance(recipe, dict) else recipe}: {place}: {problem}") from None


def _resolve(recipe: Any, folder: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    if not isinstance(recipe, dict):
        named = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
        path = named.get(str(recipe), folder / str(recipe)).resolve()
        if not path.is_file():
            raise InputError(f"{recipe}: no such recipe; name a YAML file or one of {', '.join(named)}")
        if path in seen:
            raise InputError(f"{path}: is its own base; name another recipe in `base`")
        try:
            recipe = yaml.safe_load(read_text(path))
        except yaml.YAMLError as error:
            raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(recipe, dict):
            raise InputError(f"{path}: a recipe is a mapping of settings; start it with `base: default`")
        folder, seen = path.parent, (*seen, path)
    settings = _resolve(recipe["base"], folder, seen) if "base" in recipe else {}
    for name, value in recipe.items():
        if name != "base":
            both_mappings = isinstance(value, dict) and isinstance(settings.get(name), dict)
            settings[str(name)] = settings[name] | value if both_mappings else value
    return settings
