"""Where a run stands, by steps or by the clock, and what follows from that."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate

from .recipe import Recipe, Stage

SECONDS_BETWEEN_SAVES = 120
FULL_RATE_SHARE = 0.4  # of the run, under the linear schedule
USUAL_TIMESCALE = 10_000  # of the inverse square root without a warm-up, as in Transformers


@dataclass
class Position:
    """The part of the schedule that a checkpoint stores.

    Args:
        step: How many steps have been taken.
        seconds: The time spent in the training loop.
        allowed_seconds: The most that may be spent there.
        closing_seconds: What is kept back of that for the last evaluation.
        progress: From 0 to 1, by steps or by the clock, whichever is further.
        stage: The index of the present stage.
        last: For each event that follows the clock, its latest step, progress and seconds.
    """

    step: int = 0
    seconds: float = 0.0
    allowed_seconds: float = math.inf
    closing_seconds: float = 0.0
    progress: float = 0.0
    stage: int = -1
    last: dict[str, tuple[int, float, float]] = field(default_factory=dict)


class Schedule:
    """Fits the stages, the learning rate and recurring events to a number of steps and to the clock.

    Args:
        recipe: Gives the stages' shares and the learning rate's shape.
        max_steps: The run's length, unless the clock ends it first.
        steps_per_epoch: How many steps read as many captions as the larger language has.
    """

    def __init__(self, recipe: Recipe, max_steps: int, steps_per_epoch: int) -> None:
        self.recipe = recipe
        self.max_steps = max_steps
        self.steps_per_epoch = steps_per_epoch
        self.position = Position()
        shares = [stage.share for stage in recipe.stages]
        self.stage_ends = [end / sum(shares) for end in accumulate(shares)]

    @property
    def stage(self) -> Stage:
        """The present stage."""
        return self.recipe.stages[max(0, self.position.stage)]

    @property
    def later_stages(self) -> int:
        """How many stages have yet to begin."""
        return len(self.stage_ends) - 1 - self.position.stage

    @property
    def is_out_of_time(self) -> bool:
        """From then on, each stage that is left takes one step."""
        return self.position.progress >= 1

    @property
    def is_over(self) -> bool:
        """Whether the last step has been taken."""
        return self.position.step >= self.max_steps or (self.is_out_of_time and not self.later_stages)

    def advance(self, step: int, seconds: float) -> None:
        """Move on after a step.

        Args:
            step: How many steps have been taken.
            seconds: The time spent in the training loop.
        """
        at = self.position
        at.step = step
        at.seconds = seconds
        by_clock = seconds / max(at.allowed_seconds - at.closing_seconds, 1e-9)
        at.progress = min(1.0, max(at.progress, step / self.max_steps, by_clock))

    def start_round(self) -> tuple[bool, int]:
        """Whether a new stage begins, and how many steps the round has."""
        at = self.position
        is_due = at.progress >= self.stage_ends[at.stage] or self.max_steps - at.step <= self.later_stages
        is_new = at.stage < 0 or (self.later_stages > 0 and is_due)
        if is_new:
            at.stage += 1
        if self.is_out_of_time:
            return is_new, 1
        end = min(math.ceil(self.stage_ends[at.stage] * self.max_steps), self.max_steps - self.later_stages)
        return is_new, max(1, min(self.recipe.steps_per_round, end - at.step))

    def keeping_pace(self, factor: Callable[[int], float]) -> Callable[[int], float]:
        """A schedule over `max_steps` that also runs its course if the clock ends the run.

        Args:
            factor: The share of the learning rate after each number of steps.
        """
        return lambda step: factor(self._paced(step))

    def rate_factor(self, step: int) -> float:
        """The share of the learning rate that the recipe's `schedule` gives to the next step.

        Args:
            step: How many steps have been taken.
        """
        warmup = self.recipe.warmup_steps
        progress = max(self.position.progress, step / self.max_steps)
        if 0 < warmup < 1:
            warmup = math.ceil(warmup * self.max_steps)
            step = self._paced(step)
        warmth = (step + 1) / max(1, warmup)
        if self.recipe.schedule == "linear":
            return min(1, warmth) * min(1, max(0.01, 1 - progress) / (1 - FULL_RATE_SHARE))
        return min(1, warmth, math.sqrt((warmup or USUAL_TIMESCALE) / (step + 1)))

    def is_due(self, event: str, every: float | None, fewest_steps: int = 1) -> bool:
        """Whether a recurring event falls on this step. If so, it is noted as done.

        Args:
            event: Its name.
            every: A number of steps, a share of the run, or None for two minutes.
            fewest_steps: The least distance that a share may come to.
        """
        at = self.position
        step, progress, seconds = at.last.get(event, (0, 0.0, 0.0))
        if every is None:
            is_due = at.seconds - seconds >= SECONDS_BETWEEN_SAVES
        elif not every:
            is_due = False
        elif every >= 1:
            is_due = at.step % every == 0
        elif at.allowed_seconds == math.inf:
            is_due = at.step % max(fewest_steps, math.ceil(every * self.max_steps)) == 0
        else:
            is_due = at.progress // every > progress // every and at.step - step >= fewest_steps
        if is_due:
            at.last[event] = at.step, at.progress, at.seconds
        return is_due

    def _paced(self, step: int) -> int:
        if step < self.recipe.warmup_steps:  # A warm-up that is a number of steps takes them all.
            return step
        return max(step, round(self.position.progress * self.max_steps))
