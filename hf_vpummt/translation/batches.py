"""Run a model over many tokenised sentences, in batches of similar lengths."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..data.batching import Sentences, length_batches
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import picture_inputs
from ..runtime.workers import WIDE, count_workers, side_by_side
from ..text.token_ids import IGNORED, PAD
from ..vision.features import Picture, stack_pictures

CPU_TOKENS = 6_000  # in a batch of greedy search
NARROW_CPU_TOKENS = 12_000  # For a narrow model, the calls of a step take as long as the work on 100 rows.
GPU_TOKENS = 60_000
LEAST_SHARED_TOKENS = 2_000
SCORING_COST = 8  # Scoring takes as much memory as this many beams.


class Inference:
    """Sentences that go in one direction.

    Args:
        model: The translator.
        ids: Each sentence's tokens.
        pictures: Each sentence's picture, or None.
        direction: The indices of the source and target languages.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        ids: Sequence[Sequence[int]],
        pictures: Sequence[Picture | None],
        direction: tuple[int, int],
    ) -> None:
        self.model = model
        self.sources = Sentences(ids)
        self.pictures = pictures
        self.src_lang, self.tgt_lang = direction

    @torch.inference_mode()
    def generate(self, options: dict[str, Any]) -> list[list[int]]:
        """Each sentence's translation, without its start token and padding.

        Args:
            options: Keywords of `model.generate`.
        """
        options = {"prune_beams": True} | options

        def generate(rows: Tensor) -> list[list[int]]:
            return self.model.generate(**self.inputs(rows), check_languages=False, **options)[:, 1:].tolist()

        batches = self._batches(cost=options.get("num_beams") or self.model.generation_config.num_beams or 1)
        is_plain = self.model.searches_fast(options)
        results = side_by_side(generate, batches, self.model.device) if is_plain else map(generate, batches)
        outputs: list[list[int]] = [[] for _ in self.pictures]
        for rows, sequences in zip(batches, results, strict=True):
            for row, tokens in zip(rows.tolist(), sequences, strict=True):
                outputs[row] = [token for token in tokens if token != PAD]
        return outputs

    @torch.inference_mode()
    def log_likelihoods(self, target_ids: Sequence[Sequence[int]]) -> list[float]:
        """Each target's mean log-probability for a token.

        Args:
            target_ids: The tokens of a translation of each sentence.
        """
        targets = Sentences(target_ids)
        totals = torch.zeros(len(targets))

        def score(rows: Tensor) -> None:
            ids = targets.padded(rows).to(self.model.device)
            output = self.model(**self.inputs(rows), labels=ids.masked_fill(ids == PAD, IGNORED), output_logits=False)
            totals[rows] = -output.row_losses.cpu()

        side_by_side(score, self._batches(SCORING_COST), self.model.device)
        return (totals / targets.lengths).tolist()

    def inputs(self, rows: Tensor) -> dict[str, Any]:
        """The model's inputs, on its device.

        Args:
            rows: Which sentences.
        """
        inputs = {
            "input_ids": self.sources.padded(rows),
            "src_lang_ids": torch.full_like(rows, self.src_lang),
            "tgt_lang_ids": torch.full_like(rows, self.tgt_lang),
            **picture_inputs(stack_pictures([self.pictures[row] for row in rows.tolist()])),
        }
        return {name: tensor.to(self.model.device) for name, tensor in inputs.items()}

    def _batches(self, cost: int) -> list[Tensor]:
        """Rows with a picture are longer, so they fall into batches of their own."""
        regions = torch.tensor([0 if picture is None else len(picture.features) for picture in self.pictures])
        lengths = self.sources.lengths + regions
        tokens: float = CPU_TOKENS if self.model.config.d_model >= WIDE else NARROW_CPU_TOKENS
        if self.model.device.type != "cpu":
            tokens = GPU_TOKENS
        budget = tokens / cost**0.7
        workers = count_workers(self.model.device)
        if workers > 1:  # A short input is shared out too, with room for padding.
            budget = min(budget, max(LEAST_SHARED_TOKENS / cost**0.7, 1.3 * float(lengths.sum()) / workers))
        return length_batches(lengths, budget)
