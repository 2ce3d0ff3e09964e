"""What a person sees while a run goes on."""

import logging
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback

from .health import FAULTS, Checkup
from .schedule import Schedule

logger = logging.getLogger(__name__)


class ProgressBar(TrainerCallback):
    """Counts the share of the run and not its steps, since the clock may end it first."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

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
        if "loss" in logs:
            self.bar.set_postfix_str(f"step {state.global_step}, loss {logs['loss']:.2f}", refresh=False)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        at = self.schedule.position
        self.bar.set_description(self.schedule.recipe.stages[at.stage].name, refresh=False)
        self.bar.update(at.progress - self.bar.n)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.close()


def report_checkup(checkup: Checkup, step: int, is_last: bool) -> None:
    lines = [f"Step {step}"]
    for direction in dict.fromkeys(sample["direction"] for sample in checkup.samples):
        of = {key.split("/")[1]: value for key, value in checkup.metrics.items() if key.startswith(f"{direction}/")}
        faults = ", ".join(f"{name.replace('_', ' ')} {of[name]:.0%}" for name in FAULTS)
        scores = f"round trip {of['round_trip']:.1f}" + (f", chrF {of['chrf']:.1f}" if "chrf" in of else "")
        lines.append(f"  {direction}: {scores}, length ratio {of['length_ratio']:.2f}, {faults}")
        samples = [sample for sample in checkup.samples if sample["direction"] == direction]
        lines += [
            f"    {sample['source']}\n    = {sample['translation']}" for sample in samples[: None if is_last else 1]
        ]
    with tqdm.external_write_mode():
        logger.info("\n".join(lines))
