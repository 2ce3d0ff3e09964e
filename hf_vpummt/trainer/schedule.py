"""Where a run stands, by steps or by the clock, and what follows from that."""

import math
from dataclasses import dataclass, field
from itertools import accumulate

from .recipe import Recipe

SECONDS_BETWEEN_SAVES = 120
FEWEST_STEPS_BETWEEN_EVALUATIONS = 20
FULL_RATE_SHARE = 0.4  # of the run, under the linear schedule


@dataclass
class Position:
    """The part of the schedule that a checkpoint stores."""

    step: int = 0
    seconds: float = 0.0  # spent in the training loop
    allowed_seconds: float = math.inf
    closing_seconds: float = 0.0  # kept back for the last evaluation
    progress: float = 0.0
    stage: int = -1
    last: dict[str, tuple[int, float, float]] = field(default_factory=dict)  # step, progress and seconds of each event


class Schedule:
    def __init__(self, recipe: Recipe, max_steps: int) -> None:
        self.recipe, self.max_steps, self.position = recipe, max_steps, Position()
        shares = [stage.share for stage in recipe.stages]
        self.stage_ends = [end / sum(shares) for end in accumulate(shares)]

    def advance(self, step: int, seconds: float) -> None:
        at = self.position
        at.step, at.seconds = step, seconds
        by_clock = seconds / max(at.allowed_seconds - at.closing_seconds, 1e-9)
        at.progress = min(1.0, max(at.progress, step / self.max_steps, by_clock))

    @property
    def is_in_last_stage(self) -> bool:
        return self.position.stage == len(self.stage_ends) - 1

    @property
    def is_over(self) -> bool:
        """A run that is out of time still takes a step in each stage."""
        at = self.position
        return at.step >= self.max_steps or (at.progress >= 1 and self.is_in_last_stage)

    def start_round(self) -> tuple[bool, int]:
        """Whether a new stage begins, and how many steps the round has."""
        at, later_stages = self.position, len(self.stage_ends) - 1 - self.position.stage
        is_due = at.progress >= self.stage_ends[at.stage] or self.max_steps - at.step <= later_stages
        is_new = at.stage < 0 or (later_stages > 0 and is_due)
        at.stage += is_new
        later_stages -= is_new
        end = min(math.ceil(self.stage_ends[at.stage] * self.max_steps), self.max_steps - later_stages)
        return is_new, 1 if at.progress >= 1 else max(1, min(self.recipe.steps_per_round, end - at.step))

    def learning_rate(self) -> float:
        at, warmup = self.position, self.recipe.warmup_steps
        if self.recipe.schedule == "linear":
            decay = min(1, max(0.01, 1 - at.progress) / (1 - FULL_RATE_SHARE))
        else:
            decay = min(1, (warmup / (at.step + 1)) ** 0.5)
        return self.recipe.learning_rate * min(1, (at.step + 1) / warmup) * decay

    def is_due(self, event: str, every: float | None, fewest_steps: int = 1) -> bool:
        """`every` is a number of steps, a share of the run, or nothing for two minutes. Notes the event as done."""
        at = self.position
        step, progress, seconds = at.last.get(event, (0, 0.0, 0.0))
        if not every:
            due = at.seconds - seconds >= SECONDS_BETWEEN_SAVES
        elif every < 1:
            due = at.progress // every > progress // every and at.step - step >= fewest_steps
        else:
            due = at.step // every > step // every
        if due:
            at.last[event] = at.step, at.progress, at.seconds
        return due
