"""How one run is carried out."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments

from ..errors import InputError
from ..runtime.devices import choose_device
from .recipe import Recipe, load_recipe
from .recipe_files import NamedRecipes
from .refusals import refuse_unsupported

# Arguments that replace a setting of the recipe when they are given.
RECIPE_SETTINGS = {
    "learning_rate": "learning_rate",
    "warmup_steps": "warmup_steps",
    "weight_decay": "weight_decay",
    "max_grad_norm": "max_grad_norm",
    "label_smoothing_factor": "label_smoothing",
    "num_train_epochs": "epochs",
    "per_device_train_batch_size": "batch_size",
}
# Arguments for which None has a meaning here, and what the base class checks in its place.
STAND_INS = {"lr_scheduler_type": "linear", "optim": "adamw_torch", "eval_steps": 1, "save_steps": 1}


class Derived:
    """Marks a number that the recipe decided. `dataclasses.replace` passes it on, but the user has not chosen it."""


class DerivedInt(Derived, int):
    """A whole number that the recipe decided."""


class DerivedFloat(Derived, float):
    """Any other number that the recipe decided."""


@dataclass
class VPUMMTTrainingArguments(TrainingArguments):
    """`TrainingArguments` whose defaults come from a recipe. An argument that cannot be honoured is refused.

    Args:
        recipe: A name, a YAML file or a dict.
        max_minutes: Bounds the wall time after feature extraction. The schedules fit themselves to it.
        overwrite: Allow a finished model in `output_dir` to be replaced, and discard another run's checkpoints.
        device_name: Such as "cpu", "cuda:1" or "mps". By default, a GPU if there is one.
        learning_rate, warmup_steps, weight_decay, max_grad_norm, label_smoothing_factor, num_train_epochs,
            per_device_train_batch_size: By default, the recipe's.
        lr_scheduler_type, optim: One of `Trainer`'s, in place of the recipe's `schedule` or `optimizer`.
        logging_steps, eval_steps, save_steps: A number of steps or, below 1, a share of the run. By default,
            evaluation comes five times but at least 20 steps apart, and a checkpoint every two minutes.
        save_total_limit: How many checkpoints stay, or None for all. With 0, the latest stays until the run ends.
        metric_for_best_model: By default "chrf" if there are validation pairs, or else "faithful_round_trip".
        per_device_eval_batch_size: The most sentences that are translated at once. By default, length decides.
        bf16: By default, on where the hardware has instructions for it.
    """

    recipe: dict | str | Path | None = "default"  # In this order, `HfArgumentParser` reads it as a string.
    max_minutes: float | None = None
    overwrite: bool = False
    device_name: str | None = None

    learning_rate: float | None = None
    warmup_steps: float | None = None
    weight_decay: float | None = None
    max_grad_norm: float | None = None
    label_smoothing_factor: float | None = None
    num_train_epochs: float | None = None
    per_device_train_batch_size: int | None = None
    lr_scheduler_type: str | None = None
    optim: str | None = None
    adam_beta2: float = 0.98

    logging_steps: float = 0.01
    eval_strategy: str = "steps"
    save_steps: float | None = None
    save_total_limit: int | None = 0
    load_best_model_at_end: bool = True
    per_device_eval_batch_size: int | None = None
    bf16: bool | None = None
    use_cache: bool = True

    # What the trainer does in any case.
    hub_strategy: str = "end"
    remove_unused_columns: bool = False
    dataloader_pin_memory: bool = False

    def __post_init__(self) -> None:
        if self.max_minutes is not None and not self.max_minutes > 0:
            raise InputError(f"max_minutes is {self.max_minutes}; give a time above zero")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed is {self.seed}; give one from 0 to {2**32 - 1}")
        if self.fp16 and self.bf16:
            raise InputError("fp16 and bf16 are both set; choose one")
        refuse_unsupported(self)
        if isinstance(self.recipe, Path):
            self.recipe = str(self.recipe)  # Trackers write the arguments as JSON.
        self.follow(self.load_recipe())

        stand_ins: dict[str, Any] = {name: value for name, value in STAND_INS.items() if getattr(self, name) is None}
        stand_ins["bf16"] = False  # The base class refuses it on a CPU that it was not told to use.
        stand_ins["load_best_model_at_end"] = False  # The best weights are kept apart, so saving may have any pace.
        stand_ins["use_cpu"] = self.use_cpu or self.device_name == "cpu"
        given = {name: getattr(self, name) for name in stand_ins}
        self.__dict__.update(stand_ins)
        super().__post_init__()
        self.__dict__.update(given)
        self._n_gpu: int = min(1, self.n_gpu)  # A process has one device.

    @cached_property
    def device(self) -> torch.device:
        """Where this process computes."""
        usual = super().device
        if self.device_name is None:
            return usual
        device = choose_device(self.device_name)
        if device.type == usual.type and device.index is None:
            return usual
        if self.world_size > 1:
            raise InputError(f"several processes cannot share the device {device}; let the launcher choose")
        if device.type == "cuda":
            torch.cuda.set_device(device)
        self.distributed_state.device = device
        return device

    def load_recipe(self, named: NamedRecipes | None = None) -> Recipe:
        """The recipe, with the settings that these arguments replace.

        Args:
            named: What recipes' names stand for, if not the package's present ones.
        """
        changes = {setting: self.given(name) for name, setting in RECIPE_SETTINGS.items()}
        if self.lr_scheduler_type in ("linear", "inverse_sqrt"):
            changes["schedule"] = self.lr_scheduler_type
        changes = {setting: value for setting, value in changes.items() if value is not None}
        return load_recipe(self.recipe or "default", changes, named)

    def follow(self, recipe: Recipe) -> None:
        """Fill in the arguments that were not given.

        Args:
            recipe: Where their values come from.
        """
        for name, setting in RECIPE_SETTINGS.items():
            if self.given(name) is None:
                value = getattr(recipe, setting)
                setattr(self, name, DerivedInt(value) if isinstance(value, int) else DerivedFloat(value))

    def given(self, name: str) -> Any:
        """An argument's value, or None if the recipe decided it.

        Args:
            name: The argument's.
        """
        value = getattr(self, name)
        return None if isinstance(value, Derived) else value
