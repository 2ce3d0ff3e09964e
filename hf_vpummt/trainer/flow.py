"""When a run logs, evaluates, saves and stops."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import DefaultFlowCallback, TrainerControl, TrainerState

from .arguments import VPUMMTTrainingArguments
from .curriculum import Curriculum
from .distributed import largest_over_ranks
from .schedule import Schedule

USUAL_EVALUATIONS = 0.2, 20  # as a share of the run, and the fewest steps between them


class Interrupted(KeyboardInterrupt):
    """A signal has stopped the run between two steps, where it can be saved."""


class FlowCallback(DefaultFlowCallback):
    """`DefaultFlowCallback` for a run that the clock may end. Every process decides alike, on the slowest one's clock.

    Args:
        schedule: It is advanced after each step.
        curriculum: Tells which stages have nothing to evaluate.

    Attributes:
        saved_step: That of the latest checkpoint.
    """

    def __init__(self, schedule: Schedule, curriculum: Curriculum) -> None:
        self.schedule = schedule
        self.curriculum = curriculum
        self.saved_step = 0
        self._evaluated_step: int | None = None
        self._has_signal = False  # in this process
        self._is_interrupted = False  # as all processes agree

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._origin = time.monotonic() - self.schedule.position.seconds
        self.saved_step = state.global_step
        control.should_training_stop = self.schedule.is_over

    def on_step_end(
        self, args: VPUMMTTrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        schedule = self.schedule
        self._advance(args, state.global_step)
        if args.logging_strategy == "steps" and schedule.is_due("log", args.logging_steps):
            control.should_log = True
        if args.logging_first_step and state.global_step == 1:
            control.should_log = True
        if args.eval_strategy == "steps" and state.global_step >= args.eval_delay and self._translates:
            pace = (args.eval_steps, 1) if args.eval_steps else USUAL_EVALUATIONS
            control.should_evaluate |= schedule.is_due("eval", *pace)
        if args.save_strategy == "steps" and schedule.is_due("save", args.save_steps):
            control.should_save = True
        control.should_training_stop |= schedule.is_over or self._is_interrupted

    def on_epoch_end(
        self, args: VPUMMTTrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        """The loop also comes here when it stops, for whatever reason."""
        if self._is_interrupted and not self.schedule.is_over:
            raise Interrupted
        super().on_epoch_end(args, state, control)
        control.should_evaluate &= self._translates
        if control.should_training_stop:
            control.should_evaluate = args.eval_strategy != "no" and self._evaluated_step != state.global_step
            control.should_save |= args.save_strategy == "steps" and args.save_total_limit != 0
        control.should_save &= self.saved_step != state.global_step

    def on_evaluate(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._evaluated_step = state.global_step

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self.saved_step = state.global_step

    @contextmanager
    def stopping_on_signals(self, world_size: int) -> Iterator[None]:
        """Ctrl-C, or a scheduler's SIGTERM, raises `Interrupted` after the step. A second Ctrl-C stops at once.

        Args:
            world_size: The number of processes. A launcher passes each signal on, so several get it twice.
        """

        def request_stop(number: int, frame: Any) -> None:
            self._has_signal = True
            if world_size == 1:
                signal.signal(number, previous[signal.Signals(number)])

        numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
        previous = {number: signal.signal(number, request_stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    @property
    def _translates(self) -> bool:
        return any(objective.translates for objective in self.curriculum.of_stage(self.schedule.position.stage))

    def _advance(self, args: VPUMMTTrainingArguments, step: int) -> None:
        position = self.schedule.position
        own = [time.monotonic() - self._origin, self._has_signal, -position.allowed_seconds]
        seconds, has_signal, negated_allowance = largest_over_ranks(own, args.device)
        self._is_interrupted = bool(has_signal)
        position.allowed_seconds = -negated_allowance
        self.schedule.advance(step, seconds)
