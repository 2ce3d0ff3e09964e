"""A training checkpoint: a model's folder, with `Trainer`'s state and the rest of the run's beside it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import TrainerCallback, TrainerState
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_callback import ExportableState

from ..errors import InputError
from ..runtime.saved_files import check_intact
from .arguments import VPUMMTTrainingArguments
from .migration import from_format_1, load_optimizer_of_format_1
from .recipe import Recipe
from .recipe_files import NamedRecipes, named_recipes

FORMAT_VERSION = 2
STATE = "training_state.pt"
# With the data and the recipe, these arguments make a run what it is.
IDENTIFYING = [
    *("seed", "data_seed", "max_minutes", "gradient_accumulation_steps", "world_size"),
    *("optim", "optim_args", "adam_beta1", "adam_beta2", "adam_epsilon", "lr_scheduler_type", "lr_scheduler_kwargs"),
    *("metric_for_best_model", "greater_is_better"),
]


class Checkpoint:
    """A checkpoint that has been read, and found whole.

    Args:
        path: Its folder.

    Attributes:
        state: What `write_state` was given, in the present format.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not (self.path / STATE).is_file():
            raise InputError(f"{path}: has no {STATE}; name a checkpoint-N folder of an unfinished run")
        try:
            for file in sorted(self.path.iterdir()):
                check_intact(file)
        except InputError as error:
            raise InputError(f"{error}, or delete {self.path.name} to go on without it") from None
        self.state = torch.load(self.path / STATE, map_location="cpu", weights_only=True)
        if self.state["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: has format {self.state['format_version']}; upgrade hf-vpummt to resume it")
        if self.state["format_version"] == 1:
            self.state = from_format_1(self.state)

    @property
    def overwrites(self) -> bool | None:
        """Whether its run was allowed to replace a finished model. None if that is not known."""
        return self.state["overwrites"]

    @property
    def named_recipes(self) -> NamedRecipes:
        """What the recipes' names stood for when its run began."""
        return self.state["named_recipes"]

    @property
    def max_steps(self) -> int:
        """Its run's length."""
        return TrainerState.load_from_json(self.path / TRAINER_STATE_NAME).max_steps

    def restore(self, networks: nn.Module, optimizer: torch.optim.Optimizer, scheduler: Any, scaler: Any) -> None:
        """Give a new optimiser, and what goes with it, their state.

        Args:
            networks: What is trained.
            optimizer: Theirs.
            scheduler: Its learning rate's.
            scaler: That of fp16, or None.
        """
        if self.state["format_version"] == 1:
            load_optimizer_of_format_1(self.state, networks, optimizer, scheduler)
        else:
            optimizer.load_state_dict(self.state["optimizer"])
            scheduler.load_state_dict(self.state["scheduler"])
        if scaler and self.state["scaler"]:
            scaler.load_state_dict(self.state["scaler"])

    def changes(self, identity: dict[str, Any], args: VPUMMTTrainingArguments) -> list[str]:
        """What the user has changed since its run began. Changes to the package's own recipes do not count.

        Args:
            identity: What `run_identity` gives now.
            args: The present arguments.
        """
        recorded = Recipe(**self.state["recipe"]).model_dump() | self.state["identity"]
        present = args.load_recipe(self.named_recipes).model_dump() | identity
        return [name for name, value in present.items() if recorded.get(name, value) != value]


def run_identity(args: VPUMMTTrainingArguments, fingerprint: str, start: dict[str, Any] | None) -> dict[str, Any]:
    """What a checkpoint must share with a run to be resumed by it, besides the recipe.

    Args:
        args: The run's.
        fingerprint: That of its text and pictures.
        start: The `training_summary` of the model that it goes on from.
    """
    identity = {"data": fingerprint, "starting model": start, "max_steps": args.given("max_steps") or -1}
    values = {name: getattr(args, name) for name in IDENTIFYING}
    return identity | {name: getattr(value, "value", value) for name, value in values.items()}  # Some are enums.


def describe_run(
    identity: dict[str, Any], args: VPUMMTTrainingArguments, checkpoint: Checkpoint | None
) -> dict[str, Any]:
    """What every checkpoint of a run records alike.

    Args:
        identity: What `run_identity` gives.
        args: The run's.
        checkpoint: The one that it resumes, whose recipes it goes on with.
    """
    named = {**named_recipes(), **(checkpoint.named_recipes if checkpoint else {})}
    overwrites = args.overwrite or bool(checkpoint and checkpoint.overwrites)
    recipe = args.load_recipe(named).model_dump()
    return {"identity": identity, "recipe": recipe, "named_recipes": named, "overwrites": overwrites}


def write_trainer_state(
    folder: Path, state: TrainerState, args: VPUMMTTrainingArguments, callbacks: Sequence[TrainerCallback]
) -> None:
    """Save `Trainer`'s state, with that of its callbacks.

    Args:
        folder: The checkpoint's.
        state: The trainer's.
        args: The run's. On resuming, `Trainer` warns unless the state has their very values.
        callbacks: The trainer's.
    """
    stateful = [callback for callback in callbacks if isinstance(callback, ExportableState)]
    paces = {
        name: getattr(args, name) or getattr(state, name) for name in ("logging_steps", "eval_steps", "save_steps")
    }
    replace(state, stateful_callbacks=stateful, **paces).save_to_json(folder / TRAINER_STATE_NAME)


def write_state(folder: Path, state: dict[str, Any]) -> None:
    """Save the part of a checkpoint that is not the model's or `Trainer`'s.

    Args:
        folder: The checkpoint's.
        state: Tensors and plain values.
    """
    with (folder / STATE).open("wb") as file:
        try:
            torch.save({"format_version": FORMAT_VERSION, **state}, file)
        except RuntimeError as error:  # how torch reports a failed write
            raise OSError(error.__context__ or error) from error
