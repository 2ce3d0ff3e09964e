"""What a person sees while a run goes on."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback

from .health import CONTENT, FAULTS, Checkup
from .schedule import Schedule

logger = logging.getLogger(__name__)

PATIENCE = 1  # seconds


@contextmanager
def announced_if_slow(activity: str) -> Iterator[None]:
    """Say what is going on once it has taken a while. A quick refusal of bad input thus stays one line.

    Args:
        activity: The line to log.
    """
    timer = threading.Timer(PATIENCE, logger.info, [activity])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class ProgressBar(TrainerCallback):
    """Counts the share of the run and not its steps, since the clock may end it first.

    Args:
        schedule: Knows the share and the stage.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.bar = tqdm(disable=True)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar = tqdm(
            total=1.0,
            initial=self.schedule.position.progress,
            bar_format="{desc}{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}",
            mininterval=1,
            smoothing=0,
            disable=args.disable_tqdm or not state.is_local_process_zero,
        )

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        """Show the latest loss. The other arguments are those of any callback.

        Args:
            logs: Figures by name.
        """
        if "loss" in logs:
            self.bar.set_postfix_str(f"step {state.global_step}, loss {logs['loss']:.2f}", refresh=False)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.set_description(self.schedule.stage.name, refresh=False)
        self.bar.update(self.schedule.position.progress - self.bar.n)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.close()

    def close(self) -> None:
        """End the bar's line, however the run ends."""
        self.bar.close()


def report_checkup(checkup: Checkup, step: int, samples: int) -> None:
    """Log each direction's scores.

    Args:
        checkup: The result of an evaluation.
        step: When it was made.
        samples: How many translations to show for each direction.
    """
    lines = [f"Step {step}"]
    for direction in checkup.directions:
        scores = direction.scores
        figures = [f"round trip {scores['round_trip']:.1f}"]
        if "chrf" in scores:
            figures.append(f"chrF {scores['chrf']:.1f}")
        figures.append(f"length ratio {scores['length_ratio']:.2f}")
        figures += [f"{name} words {scores[name]:.0%}" for name in CONTENT if name in scores]
        figures += [f"{name.replace('_', ' ')} {scores[name]:.0%}" for name in FAULTS]
        lines.append(f"  {direction.name}: {', '.join(figures)}")
        lines += [f"    {source}\n    = {translation}" for source, translation in direction.samples[:samples]]
    with tqdm.external_write_mode():
        logger.info("\n".join(lines))
