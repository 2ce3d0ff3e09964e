"""From a batch to forward passes, and from their outputs to the log."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.batching import Examples
from ..objectives import Objective


class Pass(NamedTuple):
    """Rows that go through one network together.

    Args:
        objectives: Those that made the rows, by their index in the stage.
        batch: The rows.
    """

    objectives: dict[int, Objective]
    batch: Examples

    @property
    def first(self) -> Objective:
        """The objective whose `network` and `inputs` serve all."""
        return next(iter(self.objectives.values()))


def forward_passes(objectives: Sequence[Objective], batch: Examples) -> Iterator[Pass]:
    """A batch, in as few passes as its objectives allow.

    Args:
        objectives: The stage's.
        batch: One language's rows.
    """
    groups: dict[Any, dict[int, Objective]] = defaultdict(dict)
    for index, objective in enumerate(objectives):
        groups[objective.network, type(objective).inputs][index] = objective
    for group in groups.values():
        rows = torch.isin(batch.objectives, torch.tensor(list(group))).nonzero()[:, 0]
        if len(rows):
            yield Pass(group, batch if len(rows) == len(batch) else batch[rows])


class LossLog:
    """The terms of the loss since the last line of the log."""

    def __init__(self) -> None:
        self._outputs: dict[int, Any] = {}  # by thread, since the languages run side by side
        self._terms: list[list[tuple[str, Tensor]]] = [[], []]
        self.steps = 0

    def note_output(self, output: Any) -> None:
        """Hold a forward pass's output until `add`.

        Args:
            output: The network's.
        """
        self._outputs[threading.get_ident()] = output

    @torch.no_grad()
    def add(self, made: Pass, inputs: dict[str, Any], lang: int, share: float) -> None:
        """Record the terms of this thread's latest pass, if `compute_loss` has noted its output.

        Args:
            made: The rows and their objectives.
            inputs: What the network was given.
            lang: The index of the targets' language.
            share: The pass's weight in the step's loss.
        """
        output = self._outputs.pop(threading.get_ident(), None)
        if output is None:
            return
        made_by = made.batch.objectives.to(output.loss.device)
        terms: dict[str, Tensor] = {}
        for index, objective in made.objectives.items():
            terms |= objective.loss_terms(inputs, output, made_by == index)
        config = made.first.model.config
        if config.use_alignment and "pixel_features" in inputs and output.get("alignment_loss") is not None:
            terms["alignment"] = config.alignment_weight * output.alignment_loss
        self._terms[lang] += [(name, share * term) for name, term in terms.items()]

    def flush(self) -> dict[str, float]:
        """Each term's mean over the steps since the last call."""
        by_name = defaultdict(list)
        for terms in self._terms:
            for name, term in terms:
                by_name[f"loss/{name}"].append(term.float())
            terms.clear()
        steps, self.steps = self.steps, 0
        return {name: float(torch.stack(terms).sum()) / max(1, steps) for name, terms in by_name.items()}
