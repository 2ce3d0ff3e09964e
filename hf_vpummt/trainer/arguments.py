"""How one run is carried out."""

from dataclasses import dataclass
from typing import Any

from transformers import TrainingArguments

from ..errors import InputError
from .recipe import load_recipe

# Arguments that replace a setting of the recipe when they are given.
RECIPE_SETTINGS = {
    "learning_rate": "learning_rate",
    "lr_scheduler_type": "schedule",
    "warmup_steps": "warmup_steps",
    "weight_decay": "weight_decay",
    "max_grad_norm": "max_grad_norm",
    "label_smoothing_factor": "label_smoothing",
    "num_train_epochs": "epochs",
    "per_device_train_batch_size": "batch_size",
}


@dataclass
class VPUMMTTrainingArguments(TrainingArguments):
    """`TrainingArguments` whose defaults come from a recipe.

    Args:
        recipe: A name, a YAML file or a dict. It becomes a dict of every setting.
        max_minutes: Bounds the wall time after feature extraction. The schedules fit themselves to it.
        overwrite: Start afresh where `output_dir` holds a finished model, or a run with other data or settings.
        logging_steps, eval_steps, save_steps: A number of steps or, below 1, a share of the run.
            Without `save_steps`, a checkpoint is written every two minutes.
        bf16: By default, on where the hardware has instructions for it.
    """

    recipe: Any = "default"
    max_minutes: float | None = None
    overwrite: bool = False

    learning_rate: float | None = None
    lr_scheduler_type: str | None = None
    warmup_steps: int | None = None
    weight_decay: float | None = None
    max_grad_norm: float | None = None
    label_smoothing_factor: float | None = None
    num_train_epochs: float | None = None
    per_device_train_batch_size: int | None = None

    logging_steps: float = 0.01
    eval_steps: float = 0.1
    save_steps: float | None = None
    bf16: bool | None = None
    use_cache: bool = True
    ignore_data_skip: bool = True  # The checkpoint records how far each corpus has been read.
    dataloader_pin_memory: bool = False

    def __post_init__(self) -> None:
        if self.max_minutes is not None and not self.max_minutes > 0:
            raise InputError(f"max_minutes is {self.max_minutes}; give a time above zero")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed is {self.seed}; give one from 0 to {2**32 - 1}")
        if self.fsdp or self.deepspeed or self.optim != TrainingArguments.optim:
            raise InputError("fsdp, deepspeed and optim are not supported; choose the `optimizer` in the recipe")
        given = {setting: getattr(self, name) for name, setting in RECIPE_SETTINGS.items()}
        changes = {setting: value for setting, value in given.items() if value is not None}
        self.recipe = load_recipe(load_recipe(self.recipe).model_dump() | changes).model_dump()
        for name, setting in RECIPE_SETTINGS.items():
            setattr(self, name, self.recipe[setting])
        # The base class takes neither of these as None, and refuses bf16 on a CPU that it was not told to use.
        save_steps, bf16, self.save_steps, self.bf16 = self.save_steps, self.bf16, self.save_steps or 1, False
        super().__post_init__()
        self.save_steps, self.bf16 = save_steps or 0, bf16
