"""The objectives of a run, stage by stage."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from torch import nn

from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..objectives import Objective
from ..objectives.training_data import TrainingData
from .corpora import RunCorpora
from .recipe import Recipe

ObjectiveClasses = Mapping[str, Callable[..., Objective]]


class Curriculum:
    """Builds each objective that the recipe names, once for each corpus that it is used on.

    Args:
        model: The model that is being trained.
        recipe: Fitted to the corpora.
        corpora: Say which stage has which text.
        data: Each of their parts, tokenised.
        classes: What each objective's name stands for.

    Attributes:
        objectives: By a key that is the objective's name, with the part's index if it is not the main one.
        stages: For each stage, the keys of its objectives, in the recipe's order.
        networks: Every module that is trained.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        recipe: Recipe,
        corpora: RunCorpora,
        data: Sequence[TrainingData],
        classes: ObjectiveClasses,
    ) -> None:
        self.recipe = recipe
        self.data = data
        self.objectives: dict[str, Objective] = {}
        self.stages: list[list[str]] = []
        for stage in recipe.stages:
            part = corpora.index_of(stage)
            keys = [f"{name}@{part}" if part else name for name in stage.objectives]
            for key, name in zip(keys, stage.objectives, strict=True):
                if key not in self.objectives:
                    self.objectives[key] = classes[name](name, model, data[part], recipe)
            self.stages.append(keys)
        for part_data in data if recipe.splicing else []:
            part_data.add_splices(part_data.epoch_size(recipe.max_imbalance))
        for objective in self.objectives.values():
            if not all(len(objective.pool(lang)) for lang in (0, 1)):
                raise InputError(f"the objective {objective.name} has nothing to learn from; give it more text")
        networks: list[nn.Module] = [model, *(objective.network for objective in self.objectives.values())]
        self.networks = nn.ModuleList(dict.fromkeys(networks))

    @cached_property
    def weights(self) -> list[nn.Parameter]:
        """Those of `networks`, once they are on their device. Every step needs them, and finding them is slow."""
        return list(self.networks.parameters())

    def of_stage(self, stage: int) -> list[Objective]:
        """A stage's objectives, in the recipe's order.

        Args:
            stage: Its index.
        """
        return [self.objectives[key] for key in self.stages[stage]]

    def first_of_each_name(self) -> list[Objective]:
        """Each objective, on the first corpus that it is used on."""
        first: dict[str, Objective] = {}
        for objective in self.objectives.values():
            first.setdefault(objective.name, objective)
        return list(first.values())

    def state_dict(self) -> dict[str, Any]:
        """What the objectives keep in a checkpoint."""
        return {key: objective.state_dict() for key, objective in self.objectives.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up a checkpoint's state.

        Args:
            state: What `state_dict` gave.
        """
        for key in self.objectives.keys() & state.keys():
            self.objectives[key].load_state_dict(state[key])
