"""When a run logs, evaluates, saves and stops."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from .distributed import largest_over_ranks
from .schedule import FEWEST_STEPS_BETWEEN_EVALUATIONS, Schedule


class Flow(TrainerCallback):
    """Every rank decides alike, on the slowest one's clock. `batches` holds what is left of the current round."""

    def __init__(self, schedule: Schedule, batches: list) -> None:
        self.schedule, self.batches, self.is_interrupted = schedule, batches, False

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.origin = time.monotonic() - self.schedule.position.seconds

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        schedule, at = self.schedule, self.schedule.position
        local = [time.monotonic() - self.origin, self.is_interrupted, -at.allowed_seconds]
        seconds, is_interrupted, allowed = largest_over_ranks(local, args.device)
        at.allowed_seconds = -allowed
        schedule.advance(state.global_step, seconds)
        control.should_log = schedule.is_due("log", args.logging_steps) or schedule.is_over
        if schedule.is_over:
            control.should_evaluate = control.should_training_stop = True
        elif at.progress >= 1:
            self.batches.clear()
        elif not self.batches:
            if "masked" not in schedule.recipe.stages[at.stage].objectives:
                control.should_evaluate = schedule.is_due("eval", args.eval_steps, FEWEST_STEPS_BETWEEN_EVALUATIONS)
            control.should_save = schedule.is_due("save", args.save_steps) or bool(is_interrupted)
            if is_interrupted:
                control.should_training_stop = self.is_interrupted = True

    @contextmanager
    def saving_on_interrupt(self, world_size: int) -> Iterator[None]:
        """Ctrl-C, or a scheduler's SIGTERM, ends the round and saves. A second Ctrl-C stops at once."""

        def request_stop(number: int, frame: Any) -> None:
            self.is_interrupted = True
            if world_size == 1:  # A launcher passes each signal on, so ranks get it twice.
                signal.signal(number, previous[signal.Signals(number)])

        self.is_interrupted = False
        numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
        previous = {number: signal.signal(number, request_stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
