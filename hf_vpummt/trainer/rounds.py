"""The trainer's data loader. Sources depend on the model as it stands, so they are made a few steps at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..data.batching import Examples
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.generation import evaluating
from ..network.layers import DecoderLayer, EncoderLayer
from ..runtime.workers import draw_seeds, for_both_languages
from .arguments import VPUMMTTrainingArguments
from .curriculum import Curriculum
from .precision import autocast
from .sampling import Sampler
from .schedule import Schedule

MOST_DROPOUT = 0.3

# What one call of `training_step` gets: "batches", one `Examples` for each language, and "seeds", one for each.
StepPart = dict[str, list]


class Rounds:
    """An endless series of `StepPart`s, `gradient_accumulation_steps` of them for each step.

    Args:
        model: The model that is being trained.
        curriculum: The objectives, which make the rows.
        schedule: Says which stage a round is in, and how many steps it has.
        args: The run's.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        curriculum: Curriculum,
        schedule: Schedule,
        args: VPUMMTTrainingArguments,
    ) -> None:
        self.model = model
        self.curriculum = curriculum
        self.recipe = curriculum.recipe
        self.schedule = schedule
        self.args = args
        seed = args.seed if args.data_seed is None else args.data_seed
        self.sampler = Sampler(curriculum, seed, args.process_index, args.world_size)
        self._waiting: list[list[StepPart]] = []  # the rest of this round's steps
        self._dropout = float(model.config.dropout)

    def __len__(self) -> int:
        return self.schedule.steps_per_epoch * self.args.gradient_accumulation_steps

    def __iter__(self) -> Iterator[StepPart]:
        while not self.schedule.is_over:
            if not self._waiting or self.schedule.is_out_of_time:
                self._waiting = self._make_round()
            yield from self._waiting.pop(0)

    def state_dict(self) -> dict[str, Any]:
        """All that this process needs to go on from the middle of a round."""
        waiting = [[_plain(part) for part in step] for step in self._waiting]
        state = {"drawn": dict(self.sampler.drawn), "waiting": waiting, "dropout": self._dropout}
        return state | {"objectives": self.curriculum.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up a checkpoint's state.

        Args:
            state: What `state_dict` gave.
        """
        self.sampler.drawn = Counter(state["drawn"])
        self._waiting = [[_from_plain(part) for part in step] for step in state["waiting"]]
        self._set_dropout(state["dropout"])
        self.curriculum.load_state_dict(state["objectives"])

    def _make_round(self) -> list[list[StepPart]]:
        """All of a round's randomness follows from its first step, so a resumed run repeats an unbroken one."""
        args = self.args
        position = self.schedule.position
        torch.manual_seed(hash((args.seed, position.step, args.process_index)) % 2**32)
        is_new_stage, steps = self.schedule.start_round()
        if is_new_stage and self.schedule.stage.copy_encoder_to_decoder:
            self.model.copy_encoder_to_decoder()
        # A model that has read the captions often starts to recite them in place of translating.
        self._set_dropout(min(MOST_DROPOUT, self.recipe.dropout_per_epoch * self.sampler.passes))
        for objective in self.curriculum.first_of_each_name():
            objective.regularise(steps * self.schedule.rate_factor(position.step))
        with evaluating(self.model), torch.no_grad(), autocast(args):
            made = for_both_languages(lambda lang: self._make_examples(lang, steps), args.device, draw_seeds())

        # Long goes with long, so that neither language waits for the other.
        first, second = (examples.in_batches(steps) for examples in made)
        order = torch.randperm(steps).tolist()
        if args.device.type != "cpu":  # The host is free while the device computes.
            data = self.curriculum.of_stage(position.stage)[0].data
            data.expect_pictures(batches[index].images for index in order for batches in (first, second))
        return [self._split_step(first[index], second[index]) for index in order]

    def _make_examples(self, lang: int, steps: int) -> Examples:
        rows = self.recipe.batch_size * self.args.gradient_accumulation_steps
        keys = self.curriculum.stages[self.schedule.position.stage]
        parts = []
        for index, (key, weight) in enumerate(zip(keys, self.schedule.stage.objectives.values(), strict=True)):
            drawn = self.sampler.draw(key, lang, max(steps, round(weight * steps * rows)))
            made = self.curriculum.objectives[key].examples(drawn, lang)
            parts.append(replace(made, objectives=torch.full((len(made),), index)))
        return Examples.join(parts)

    def _split_step(self, first: Examples, second: Examples) -> list[StepPart]:
        count = self.args.gradient_accumulation_steps
        pairs = zip(first.split(count), second.split(count), strict=True)
        return [{"batches": list(pair), "seeds": draw_seeds()} for pair in pairs]

    def _set_dropout(self, least: float) -> None:
        self._dropout = max(self.model.config.dropout, least)
        for module in self.model.modules():
            if isinstance(module, EncoderLayer | DecoderLayer):
                module.dropout = self._dropout


def _plain(part: StepPart) -> StepPart:
    """With nothing that `torch.load` would refuse."""
    return part | {"batches": [vars(batch) | {"images": batch.images.tolist()} for batch in part["batches"]]}


def _from_plain(part: StepPart) -> StepPart:
    batches = [Examples(**batch | {"images": np.array(batch["images"], dtype=object)}) for batch in part["batches"]]
    return part | {"batches": batches}
