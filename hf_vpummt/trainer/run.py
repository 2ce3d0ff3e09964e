"""What one call of `train` builds, and what of that its checkpoints keep."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from accelerate.utils import gather_object
from transformers import TrainerCallback, set_seed

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..objectives.training_data import TrainingData
from .arguments import DerivedInt, VPUMMTTrainingArguments
from .building import is_untrained
from .checkpoints import Checkpoint
from .corpora import RunCorpora
from .curriculum import Curriculum, ObjectiveClasses
from .distributed import copy_first_rank
from .flow import FlowCallback
from .losses import LossLog
from .recipe import Recipe
from .reporting import ProgressBar
from .rounds import Rounds
from .schedule import Position, Schedule
from .selection import BestWeightsCallback
from .warm_start import allow_tokens, warm_start


class Run:
    """The parts of a run that change as it goes on.

    Args:
        model: The model that is being trained.
        recipe: Fitted to the corpora.
        corpora: The run's.
        data: Each of their parts, tokenised.
        objectives: What each objective's name stands for.
        args: The run's. Unless they give `max_steps`, it is filled in.
        checkpoint: The one to resume. Without one, an untrained model gets its warm start.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        recipe: Recipe,
        corpora: RunCorpora,
        data: Sequence[TrainingData],
        objectives: ObjectiveClasses,
        args: VPUMMTTrainingArguments,
        checkpoint: Checkpoint | None,
    ) -> None:
        set_seed(args.seed)
        is_new = not checkpoint and is_untrained(model)
        allow_tokens(model, data, only=is_new)
        self.curriculum = curriculum = Curriculum(model, recipe, corpora, data, objectives)
        curriculum.networks.to(args.device)
        if is_new:
            warm_start(model, curriculum)
        copy_first_rank(curriculum.networks)

        captions = max(part.epoch_size(recipe.max_imbalance) for part in data)
        steps_per_epoch = captions / (recipe.batch_size * args.gradient_accumulation_steps * args.world_size)
        if (args.given("max_steps") or 0) <= 0:
            steps = max(recipe.min_steps, math.ceil(recipe.epochs * steps_per_epoch))
            if args.given("num_train_epochs"):
                steps = math.ceil(recipe.epochs * math.ceil(steps_per_epoch))
            args.max_steps = DerivedInt(checkpoint.max_steps if checkpoint else steps)
        self.schedule = Schedule(recipe, int(args.max_steps), math.ceil(steps_per_epoch))
        self.rounds = Rounds(model, curriculum, self.schedule, args)
        self.losses = LossLog()
        self.flow = FlowCallback(self.schedule, curriculum)
        self.best = BestWeightsCallback(args, has_references=any(corpora.main.validation))
        self.progress = ProgressBar(self.schedule)
        if checkpoint:
            self._load_state_dict(checkpoint.state, args.process_index)

    @property
    def callbacks(self) -> list[TrainerCallback]:
        """Those that come before the user's."""
        return [self.flow, self.best, self.progress]

    def state_dict(self) -> dict[str, Any]:
        """The state of all processes, each of which must call this."""
        return {
            "position": asdict(self.schedule.position),
            "rounds": gather_object([self.rounds.state_dict()]),
            "selection": self.best.state_dict(),
        }

    def _load_state_dict(self, state: dict[str, Any], rank: int) -> None:
        self.schedule.position = Position(**state["position"])
        self.rounds.load_state_dict(state["rounds"][rank])
        self.best.load_state_dict(state["selection"])
