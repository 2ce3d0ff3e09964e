"""The trainer, set up for a lesson.

What a model knows of writing came from captions that are no longer at hand, and training on anything else wears it
away. So the old tokens' embeddings, which are the output layer too, never change. Words are corrected in the offsets
that only the encoder reads.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list
from datasets import Dataset
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from ..errors import InputError
from ..hub.files import CONFIG
from ..network.layers import DecoderLayer, EncoderLayer
from ..processing_vpummt import VPUMMTProcessor
from ..trainer.arguments import VPUMMTTrainingArguments
from ..trainer.precision import autocast
from ..trainer.rounds import StepPart
from ..trainer.schedule import FULL_RATE_SHARE
from ..trainer.trainer import VPUMMTTrainer
from ..translation.translator import Translator
from .plan import Part, Plan
from .probing import fix_unsure_terms
from .report import Report, examine

WORD_SPEED = 33  # the learning rate of words' embeddings and offsets, as a multiple of the recipe's
WORD_SPEED_BESIDE_LAYERS = 16
LEAST_GRADIENT = 1e-5  # Adam's epsilon for those, so that a word which was hardly concerned hardly moves
DROPOUT = 0.2  # while the layers train


class LessonTrainer(VPUMMTTrainer):
    """Runs a plan's stages. Its corpora are invented captions, on which it only checks the model.

    Args:
        plan: Holds the model.
        processor: The model's.
        args: The run's. The recipe is the plan's, and the last weights are kept.
        before: Holds the model as it was.
        validation: Each language's side of some translations that are not taught. They may be empty.

    Attributes:
        report: What the lesson changed, once it is over.
    """

    report: Report

    def __init__(
        self,
        plan: Plan,
        processor: VPUMMTProcessor,
        args: VPUMMTTrainingArguments,
        before: Translator,
        validation: Sequence[Sequence[str]],
    ) -> None:
        self.plan = plan
        self._before = before
        self._untaught = validation
        self._may_replace_a_model = args.push_to_hub or Path(args.output_dir, CONFIG).exists()
        languages = enumerate(plan.lesson.languages)
        super().__init__(
            plan.model,
            replace(args, recipe=plan.recipe(), eval_strategy="no", load_best_model_at_end=False),
            train_dataset={code: Dataset.from_dict({"text": plan.invented_captions(lang)}) for lang, code in languages},
            objectives=plan.objectives(),
            processing_class=processor,
        )
        embeddings: Any = plan.model.encoder.embeddings
        self._words = [embeddings.tokens.weight, embeddings.source_offsets.weight]

    def training_step(self, model: nn.Module, inputs: StepPart, num_items_in_batch: Any = None) -> Tensor:
        tokens, offsets = self._words
        part = self._part
        for weight in self.model.parameters():
            weight.requires_grad_(part.trains_layers or weight is tokens or weight is offsets)
        for module in self.model.modules():
            if isinstance(module, EncoderLayer | DecoderLayer):
                module.dropout = DROPOUT if part.trains_layers else 0.0
        loss = super().training_step(model, inputs, num_items_in_batch)
        self.model.requires_grad_(True)
        tokens.grad *= self.plan.is_new[:, None].to(tokens.device)
        if not part.rereads_all:
            offsets.grad *= self.plan.is_taught[:, None].to(tokens.device)
        return loss

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        """The recipe's, with a last group for the words. The arguments are those of `VPUMMTTrainer`."""
        optimizer = super().create_optimizer(model)
        words = set(self._words)
        for group in optimizer.param_groups:
            group["params"] = [weight for weight in group["params"] if weight not in words]
        optimizer.add_param_group({"params": self._words, "eps": LEAST_GRADIENT, "weight_decay": 0.0})
        return optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> Any:
        """The rate falls to nothing in each stage. The arguments are those of `VPUMMTTrainer`."""
        optimizer = optimizer or self.optimizer
        factors = [self._rate_factor] * (len(optimizer.param_groups) - 1)
        self.lr_scheduler = LambdaLR(optimizer, [*factors, self._word_rate_factor])
        return self.lr_scheduler

    @property
    def _part(self) -> Part:
        return self.plan.parts[self.run.schedule.stage.name]

    def _rate_factor(self, step: int) -> float:
        schedule = self.run.schedule
        progress = max(schedule.position.progress, step / schedule.max_steps)
        start = max((end for end in schedule.stage_ends[:-1] if end <= progress), default=0.0)
        end = min((end for end in schedule.stage_ends if end > progress), default=1.0)
        warmth = ((progress - start) * schedule.max_steps + 1) / max(1, self.recipe.warmup_steps)
        return min(1, warmth) * min(1, max(0.01, (end - progress) / (end - start)) / (1 - FULL_RATE_SHARE))

    def _word_rate_factor(self, step: int) -> float:
        return self._rate_factor(step) * (WORD_SPEED_BESIDE_LAYERS if self._part.trains_layers else WORD_SPEED)

    def _prepare_model(self, checkpoint: Path | None = None) -> None:
        """A resumed lesson has grown the same tokenizer again, and the plan holds that one."""
        super()._prepare_model()

    def _fingerprint(self) -> str:
        return self.plan.lesson.fingerprint()

    def _record_training(self, summary: dict[str, Any]) -> None:
        """The last step before saving. The invented captions are no data, and no ground for new thresholds of doubt."""
        with autocast(self.args):
            terms = fix_unsure_terms(self.plan, Translator(self.model, self.processing_class))
        self.plan.mark_as_learned()
        lesson = self.plan.lesson
        captions = dict(zip(lesson.languages, map(len, lesson.captions), strict=True))
        self.model.config.training_summary = summary | {
            "captions": captions if any(captions.values()) else {},
            "pictured_captions": dict.fromkeys(captions, 0),
            "parallel_pairs": len(lesson.sentences),
            "word_list_entries": len(lesson.entries),
            "new_tokens": int(self.plan.is_new.sum()),
            "ancestors": self.plan.ancestors,
            "fixed_terms": terms,
            "metrics": {},
        }
        self._judge()

    def _judge(self) -> None:
        """A lesson that did harm takes no other model's place."""
        report = None
        if self.is_world_process_zero():
            with autocast(self.args):
                after = Translator(self.model, self.processing_class)
                report = examine(self.plan, [self._before, after], self._untaught)
        (self.report,) = broadcast_object_list([report])
        if self.report.warnings and self._may_replace_a_model:
            if self.args.should_save:
                self._close_checkpoints()
            raise InputError(
                f"{self.report.warnings[0]}. Nothing was replaced or pushed; "
                "for the whole report and the model, teach into a new --out without --push-to-hub"
            )
