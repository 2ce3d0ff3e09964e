"""The best weights of a run so far."""

from typing import Any

from torch import Tensor, nn
from transformers import TrainerCallback, TrainerControl, TrainerState

from ..errors import InputError
from .arguments import VPUMMTTrainingArguments
from .folder import OutputFolder
from .health import Checkup

CRITERIA = {
    "round_trip": "round-trip BLEU on held-out monolingual captions",
    "faithful_round_trip": "round-trip BLEU on held-out monolingual captions, less lost and invented words",
    "chrf": "chrF on parallel validation data",
}


class BestWeightsCallback(TrainerCallback):
    """`load_best_model_at_end`, with the weights kept in memory and in every checkpoint, so that none need be saved.

    Args:
        args: Give the metric and its direction.
        has_references: Whether there are validation pairs.

    Attributes:
        record: What the model's card says of the best weights: "chosen_step", "metrics" and "warnings".
    """

    def __init__(self, args: VPUMMTTrainingArguments, has_references: bool) -> None:
        self.metric = args.metric_for_best_model.removeprefix("eval_")
        self.sign = 1 if args.greater_is_better else -1
        # Round trips of different stages do not compare: word-by-word output is poor, but easy to undo.
        self.compares_stages = not self.metric.endswith("round_trip") and (has_references or self.metric != "loss")
        self.criterion = CRITERIA.get(self.metric, f"the validation metric `{self.metric}`")
        self.weights: dict[str, Tensor] = {}
        self.record: dict[str, Any] = {}
        self.stage = -1

    def consider(self, model: nn.Module, checkup: Checkup, state: TrainerState, stage: int) -> None:
        """Keep the model's weights, if none so far were better.

        Args:
            model: As it was evaluated.
            checkup: The result.
            state: `Trainer`'s, whose best metric early stopping reads.
            stage: The index of the present stage.
        """
        metrics = checkup.metrics
        if self.metric not in metrics:
            raise InputError(f"metric_for_best_model is {self.metric}; choose from {', '.join(metrics)}")
        if stage != self.stage and not self.compares_stages:
            self.record = {}
            state.best_metric = None
        self.stage = stage
        best = self.record.get("metrics", {}).get(self.metric)
        if best is None or self.sign * metrics[self.metric] >= self.sign * best:
            self.weights = {name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()}
            self.record = {"chosen_step": state.global_step, "metrics": metrics, "warnings": checkup.warnings}
            state.best_global_step = state.global_step

    def on_train_end(
        self, args: VPUMMTTrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if not self.record:
            return
        if args.load_best_model_at_end:
            kwargs["model"].load_state_dict(self.weights)
        folder = OutputFolder(args.output_dir)
        checkpoint = folder.checkpoint_at(self.record["chosen_step"])
        if args.save_total_limit != 0 and checkpoint in folder.checkpoints():
            state.best_model_checkpoint = str(checkpoint)
        elif args.load_best_model_at_end:
            state.best_model_checkpoint = args.output_dir

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint keeps."""
        return {"weights": self.weights, "record": self.record, "stage": self.stage}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up a checkpoint's state.

        Args:
            state: What `state_dict` gave.
        """
        self.weights = state["weights"]
        self.record = state["record"]
        self.stage = state["stage"]
