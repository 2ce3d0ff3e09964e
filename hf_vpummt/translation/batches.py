"""Run a model over many tokenised sentences, in batches of similar lengths."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..data.batching import Sentences, length_batches
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import picture_inputs
from ..runtime.workers import count_workers, side_by_side
from ..text.token_ids import PAD
from ..vision.features import Picture, stack_pictures


class Inference:
    """`direction` is the indices of the source and target languages."""

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        ids: Sequence[Sequence[int]],
        pictures: Sequence[Picture | None],
        direction: tuple[int, int],
    ) -> None:
        self.model, self.sources, self.pictures, self.device = model, Sentences(ids), pictures, model.device
        self.src_lang, self.tgt_lang = direction

    @torch.inference_mode()
    def generate(self, options: dict[str, Any]) -> list[list[list[int]]]:
        """For each sentence, the ids of each sequence that `model.generate` returns."""

        def generate(rows: Tensor) -> list[list[list[int]]]:
            langs = torch.full_like(rows, self.tgt_lang, device=self.device)
            generated = self.model.generate(**self.inputs(rows), tgt_lang_ids=langs, **options)[:, 1:]
            return generated.unflatten(0, (len(rows), -1)).tolist()

        batches = self._batches(cost=options.get("num_beams") or self.model.generation_config.num_beams or 1)
        is_plain = self.model.searches_fast(options)
        results = side_by_side(generate, batches, self.device) if is_plain else map(generate, batches)
        outputs: list[list[list[int]]] = [[] for _ in self.pictures]
        for rows, result in zip(batches, results, strict=True):
            for row, sequences in zip(rows.tolist(), result, strict=True):
                outputs[row] = [[token for token in tokens if token != PAD] for tokens in sequences]
        return outputs

    @torch.inference_mode()
    def log_likelihoods(self, target_ids: Sequence[Sequence[int]]) -> list[float]:
        """Each target's mean log-probability for a token."""
        targets, totals = Sentences(target_ids), torch.zeros(len(self.sources))

        def score(rows: Tensor) -> None:
            encoded, ids = self.model.encoder(**self.inputs(rows)), targets.padded(rows).to(self.device)
            losses = self.model.label_losses(ids, torch.full_like(ids[:, 0], self.tgt_lang), encoded)
            totals[rows] = -losses.sum(1).cpu()

        side_by_side(score, self._batches(cost=8), self.device)
        return (totals / targets.lengths).tolist()

    def inputs(self, rows: Tensor) -> dict[str, Any]:
        inputs = {"input_ids": self.sources.padded(rows), "src_lang_ids": torch.full_like(rows, self.src_lang)}
        inputs |= picture_inputs(stack_pictures([self.pictures[row] for row in rows.tolist()]))
        return {name: tensor.to(self.device) for name, tensor in inputs.items()}

    def _batches(self, cost: int) -> list[Tensor]:
        """Rows with a picture are longer, so they fall into batches of their own."""
        regions = torch.tensor([0 if picture is None else len(picture.features) for picture in self.pictures])
        lengths, budget = self.sources.lengths + regions, (6_000 if self.device.type == "cpu" else 60_000) / cost**0.7
        if (workers := count_workers(self.device)) > 1:  # A short input is shared out too, with room for padding.
            budget = min(budget, max(budget / 3, 1.3 * float(lengths.sum()) / workers))
        return length_batches(lengths, budget)
