"""The best weights of a run so far."""

from typing import Any

from torch import Tensor, nn

from .health import Checkup

CRITERIA = {
    "round_trip": "round-trip BLEU on held-out monolingual captions",
    "chrf": "chrF on parallel validation data",
}


class Selection:
    def __init__(self, metric: str) -> None:
        self.metric = metric
        self.weights: dict[str, Tensor] = {}
        self.record: dict[str, Any] = {}

    def consider(self, model: nn.Module, checkup: Checkup, step: int) -> None:
        if not self.record or checkup.metrics[self.metric] >= self.record["metrics"][self.metric]:
            self.weights = {name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()}
            self.record = {"chosen_step": step, "metrics": checkup.metrics, "warnings": checkup.warnings}

    def restore_best(self, model: nn.Module) -> dict[str, Any]:
        """Returns what is known about those weights."""
        model.load_state_dict(self.weights)
        return {"criterion": CRITERIA[self.metric], **self.record}

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "record": self.record}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights, self.record = state["weights"], state["record"]
