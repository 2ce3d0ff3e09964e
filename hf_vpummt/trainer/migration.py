"""Checkpoints of format 1, brought to the present format."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from .recipe_files import read_yaml

RUN_KEYS = ["data", "starting model", "seed", "max_steps", "max_minutes", "gradient_accumulation_steps", "world_size"]


def from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """The state in the present format, but for the optimiser's, which `load_optimizer_of_format_1` takes.

    Args:
        state: The content of the checkpoint's file.
    """
    recipe = dict(state["identity"])
    identity = {name: recipe.pop(name) for name in RUN_KEYS}
    curriculum = state["curriculum"]
    objectives = {
        "back_translation": {"bias": curriculum["bias"]},
        "masked": {"region_heads": curriculum["region_heads"]},
    }
    # It was written between two rounds, by the first process alone.
    rounds = {"drawn": curriculum["drawn"], "waiting": [], "dropout": 0.0, "objectives": objectives}
    return state | {
        "identity": identity,
        "recipe": recipe,
        "named_recipes": read_yaml(Path(__file__).with_name("format_1_recipes.yaml")),
        "overwrites": None,
        "rounds": [rounds] * identity["world_size"],
        "selection": state["selection"] | {"stage": state["position"]["stage"]},
    }


def load_optimizer_of_format_1(
    state: dict[str, Any], networks: nn.Module, optimizer: torch.optim.Optimizer, scheduler: Any
) -> None:
    """Format 1 counted only the layers' matrices as hidden, and kept no state for the scheduler.

    Args:
        state: The checkpoint's.
        networks: What is trained.
        optimizer: A new one.
        scheduler: A new `LambdaLR` on it.
    """
    weights = dict(networks.named_parameters())
    stored_order = sorted(weights, key=lambda name: not (".layers." in name and weights[name].ndim == 2))
    stored = {weights[stored_order[index]]: own for index, own in state["optimizer"]["state"].items()}

    regrouped = optimizer.state_dict()
    for group, indices in zip(optimizer.param_groups, regrouped["param_groups"], strict=True):
        for weight, index in zip(group["params"], indices["params"], strict=True):
            own = stored.get(weight)
            if own and group.get("muon") and "exp_avg" in own:  # Adam's first moment is the same average.
                own = {"momentum": own["exp_avg"], "step": own["step"]}
            if own:
                regrouped["state"][index] = own
    optimizer.load_state_dict(regrouped)

    scheduler.last_epoch = state["position"]["step"]
    for group, factor in zip(optimizer.param_groups, scheduler.lr_lambdas, strict=True):
        group["lr"] = group["initial_lr"] * factor(scheduler.last_epoch)
    scheduler._last_lr = [group["lr"] for group in optimizer.param_groups]
