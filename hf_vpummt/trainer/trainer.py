"""One training loop for every recipe."""

import copy
import itertools
import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list
from torch import Tensor, nn
from transformers import DefaultFlowCallback, PrinterCallback, Trainer, TrainerCallback, set_seed
from transformers.trainer import DEFAULT_PROGRESS_CALLBACK, TRAINER_STATE_NAME

from ..data.batching import Examples
from ..data.corpora import Corpora, Sources
from ..errors import InputError
from ..hub.publishing import publish, write_model
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..runtime.devices import fast_dtype, keep_freed_memory
from ..vision.backbones import feature_specs
from ..vision.store import FeatureStore, check_specs
from .arguments import VPUMMTTrainingArguments
from .building import build_model
from .checkpoints import OutputFolder, read_state, refuse_changes, write_state
from .curriculum import Curriculum
from .distributed import average_gradients, copy_first_rank
from .flow import Flow
from .gradients import add_gradients
from .health import check_up
from .optimizer import build_optimizer
from .recipe import Recipe
from .reporting import ProgressBar, report_checkup
from .schedule import Position, Schedule
from .selection import Selection

logger = logging.getLogger(__name__)

SAVING_SECONDS = 3


class VPUMMTTrainer(Trainer):
    """Does all that is needed, from features and the tokenizer to the finished model in `args.output_dir`.

    Each corpus maps a language code to a file or a `datasets.Dataset` with `text` and, optionally, `image`.

    Args:
        model: A trained model, its folder or its Hub id, to go on from. By default, the recipe builds a new one.
        train_dataset: Unpaired captions.
        parallel: Translations, paired by line.
        comparable: Captions of the same pictures, paired by picture.
        eval_dataset: Translations that choose the checkpoint. By default, round trips of held-out captions do.
        word_list: A file of known translations, two words a line, to seed the lexicon.
        images, features: A folder of pictures, or a feature store.
        backbone: How to extract features from `images`, as `vpummt extract --backbone` takes it.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration | str | Path | None = None,
        args: VPUMMTTrainingArguments | None = None,
        *,
        train_dataset: Sources | None = None,
        parallel: Sources | None = None,
        comparable: Sources | None = None,
        eval_dataset: Sources | None = None,
        word_list: str | Path | None = None,
        images: str | Path | None = None,
        features: str | Path | FeatureStore | None = None,
        backbone: str | Sequence[str] | None = None,
        encoding: str = "utf-8",
        processing_class: VPUMMTProcessor | None = None,
        callbacks: list[TrainerCallback] | None = None,
    ) -> None:
        args = copy.copy(args) if args else VPUMMTTrainingArguments()
        self.folder = OutputFolder(args.output_dir)
        if not args.overwrite:
            self.folder.refuse_finished()
        if isinstance(model, str | Path):
            model = VPUMMTForConditionalGeneration.from_pretrained(model)
        if model is not None and not any(weight.requires_grad for weight in model.parameters()):
            raise InputError("All of this model's weights are frozen, as an int8 Translator's are. Pass its folder.")
        languages = None if model is None else list(model.config.languages)
        self.corpora = Corpora(train_dataset, parallel, comparable, eval_dataset, encoding, languages, word_list)
        self.recipe = Recipe(**args.recipe).fitted_to(self.corpora.paired_shares())

        specs = feature_specs(backbone) if backbone else model and model.config.feature_specs
        with args.main_process_first(local=False):
            self.corpora.attach_pictures(images, features, self.folder.path / "features", specs or None)
        if specs and self.corpora.store:
            check_specs(specs, self.corpora.store.specs, self.corpora.store.path)
        self.created = time.monotonic()
        self.corpora.hold_out()

        set_seed(args.seed)
        self.is_new = model is None
        if model is None:
            model, processing_class = build_model(self.corpora, self.recipe)
        processor = processing_class or VPUMMTProcessor.from_pretrained(model.name_or_path)
        self.curriculum = Curriculum(model, processor.tokenizer, self.corpora, self.recipe, args.seed)
        self.identity = self._identity(args, model)
        if args.max_steps <= 0:
            rows = self.recipe.batch_size * args.gradient_accumulation_steps * args.world_size
            steps = math.ceil(self.recipe.epochs * max(map(len, self.corpora.train)) / rows)
            args.max_steps = max(steps, self.recipe.min_steps)
        self.schedule = Schedule(self.recipe, args.max_steps)
        self.selection = Selection("chrf" if eval_dataset else "round_trip")
        self.batches: list[list[Examples]] = []
        self.losses: defaultdict[str, list[Tensor]] = defaultdict(list)
        self.flow = Flow(self.schedule, self.batches)

        super().__init__(model, args, processing_class=processor, callbacks=callbacks)
        for unwanted in DefaultFlowCallback, PrinterCallback, DEFAULT_PROGRESS_CALLBACK:
            self.remove_callback(unwanted)
        self.callback_handler.callbacks[:0] = [self.flow, ProgressBar(self.schedule)]
        self.trained = nn.ModuleList(filter(None, [model, self.curriculum.pretrainer])).to(args.device)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        """Resume from the last checkpoint in the output folder if there is one. Leave the best weights there."""
        if self.args.overwrite or resume_from_checkpoint is False:
            if self.args.should_save and not isinstance(resume_from_checkpoint, str):
                self.folder.remove_checkpoints()
            self.accelerator.wait_for_everyone()
        last = next(map(str, reversed(self.folder.checkpoints())), None)
        checkpoint = resume_from_checkpoint if isinstance(resume_from_checkpoint, str) else last
        if checkpoint:
            refuse_changes(Path(checkpoint), read_state(Path(checkpoint))["identity"], self.identity)
            logger.info(f"Resuming from {checkpoint}")
        self.curriculum.prepare(self.is_new and not checkpoint)
        copy_first_rank(self.trained)
        keep_freed_memory()
        if self.args.max_minutes:
            spent = time.monotonic() - self.created
            self.schedule.position.allowed_seconds = 0.99 * 60 * self.args.max_minutes - spent - SAVING_SECONDS
        with self.flow.saving_on_interrupt(self.args.world_size):
            output = super().train(checkpoint, **kwargs)
        if not self.schedule.is_over and self.flow.is_interrupted:
            logger.warning(f"Stopped at step {self.state.global_step} and saved. Run the same command to resume.")
            raise KeyboardInterrupt
        self._finish()
        return output

    def training_step(self, model: nn.Module, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        """One part of a step: its share of both languages' batches."""
        if not self.batches:
            self._start_round()
        stage, parts = self.recipe.stages[self.schedule.position.stage], self.args.gradient_accumulation_steps
        batches, scaler = self.batches.pop(0), self.accelerator.scaler

        def losses_of(lang: int) -> dict[str, Tensor]:
            with self._autocast():
                return self.curriculum.losses(stage, batches[lang], lang)

        share = torch.tensor(1 / (2 * parts * self.recipe.batch_size), device=self.args.device)
        total = torch.zeros_like(share)
        for losses in add_gradients(losses_of, self.trained, scaler.scale(share) if scaler else share):
            for name, value in losses.items():
                self.losses[name].append(value / self.recipe.batch_size)
                total += share * value
        if self.accelerator.sync_gradients:
            average_gradients(self.trained)
            for group in self.optimizer.param_groups:
                group["lr"] = self.schedule.learning_rate()
        return total

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Check the model on held-out captions. During training, keep its weights if they are the best so far."""
        started, checkup = time.monotonic(), None
        if self.is_world_process_zero():
            with self._autocast():
                checkup = check_up(self.curriculum)
            report_checkup(checkup, self.state.global_step, self.schedule.is_over)
        checkup, seconds = broadcast_object_list([checkup, time.monotonic() - started])
        self.schedule.position.closing_seconds = 1.5 * seconds
        # Round trips of different stages do not compare: word-by-word output is poor, but easy to undo.
        if self.is_in_train and (self.selection.metric == "chrf" or self.schedule.is_in_last_stage):
            self.selection.consider(self.model, checkup, self.state.global_step)
        metrics = {f"eval_{name}": value for name, value in checkup.metrics.items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs |= {f"loss/{name}": float(torch.stack(values).mean()) for name, values in self.losses.items()}
            self.losses.clear()
        self.state.epoch = None  # Each objective reads the corpus at its own pace.
        super().log(logs | {"minutes": self.schedule.position.seconds / 60}, start_time)
        self.state.log_history[-1]["stage"] = self.recipe.stages[self.schedule.position.stage].name

    def save_model(self, output_dir: str | Path | None = None, _internal_call: bool = False) -> None:
        if self.args.should_save:
            with OutputFolder(output_dir or self.args.output_dir).new_model() as folder:
                write_model(self.model, self.processing_class, folder)
                (folder / "training_log.json").write_text(json.dumps(self.state.log_history, indent=1))

    def init_hf_repo(self, token: str | None = None) -> None:
        """The repository is made when there is a model to put in it."""

    def push_to_hub(self, commit_message: str | None = None, token: str | None = None, **kwargs: Any) -> str | None:
        if not self.is_world_process_zero():
            return None
        args = self.args
        options = {"private": args.hub_private_repo, "revision": args.hub_revision, "token": token or args.hub_token}
        repo_id = args.hub_model_id or self.folder.path.absolute().name
        return publish(self.model, self.processing_class, repo_id, commit_message=commit_message, **options | kwargs)

    def get_train_dataloader(self) -> Iterator[dict]:
        return itertools.repeat({})  # Sources depend on the model as it stands, so each round makes its own.

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        self.optimizer = build_optimizer(self.trained, self.recipe)
        return self.optimizer

    def _get_learning_rate(self) -> float:
        return self.schedule.learning_rate()

    def _wrap_model(self, model: nn.Module, *args: Any, **kwargs: Any) -> nn.Module:
        return self.trained.train()  # and not in DDP, which allows only one forward pass of fixed shape a step

    def _clip_grad_norm(self, model: nn.Module) -> Tensor:
        norm = super()._clip_grad_norm(model)
        if not self.accelerator.scaler and not norm.isfinite():
            raise InputError(
                f"the loss or its gradient is not finite at step {self.state.global_step + 1}. Earlier checkpoints "
                "are whole. Lower the recipe's learning_rate, and start again with --overwrite"
            )
        return norm

    def _autocast(self) -> torch.autocast:
        device, half = self.args.device, self.accelerator.scaler is not None
        bf16 = fast_dtype(device) == torch.bfloat16 if self.args.bf16 is None else self.args.bf16
        return torch.autocast(device.type, torch.half if half else torch.bfloat16, enabled=half or bf16)

    def _start_round(self) -> None:
        """All of a round's randomness follows from its first step, so a resumed run repeats an unbroken one."""
        args = self.args
        torch.manual_seed(hash((args.seed, self.state.global_step, args.process_index)) % 2**32)
        is_new_stage, steps = self.schedule.start_round()
        stage, parts = self.recipe.stages[self.schedule.position.stage], args.gradient_accumulation_steps
        if is_new_stage and stage.copy_encoder_to_decoder and self.is_new:
            self.model.copy_encoder_to_decoder()
        with self._autocast():
            rows = parts * self.recipe.batch_size
            made = self.curriculum.make_round(stage, steps, rows, args.process_index, args.world_size)
        self.batches += [list(pair) for both in made for pair in zip(*(b.split(parts) for b in both), strict=True)]

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        if self.args.should_save:
            with self.folder.new_checkpoint(self.state.global_step) as folder:
                write_model(self.model, self.processing_class, folder)
                self.state.save_to_json(folder / TRAINER_STATE_NAME)
                scaler = self.accelerator.scaler
                state = {"identity": self.identity, "position": asdict(self.schedule.position)}
                state |= {name: part.state_dict() for name, part in self._stateful().items()}
                write_state(folder, state | {"scaler": scaler and scaler.state_dict()})
            self.folder.remove_checkpoints(keep=self.args.save_total_limit or 1)
        self.accelerator.wait_for_everyone()

    def _load_optimizer_and_scheduler(self, checkpoint: str) -> None:
        state = read_state(Path(checkpoint))
        self.schedule.position = Position(**state["position"])
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])

    def _stateful(self) -> dict[str, Any]:
        return {"optimizer": self.optimizer, "curriculum": self.curriculum, "selection": self.selection}

    def _identity(self, args: VPUMMTTrainingArguments, model: VPUMMTForConditionalGeneration) -> dict[str, Any]:
        """What a checkpoint must share with this run."""
        settings = "seed", "max_steps", "max_minutes", "gradient_accumulation_steps", "world_size"
        start = None if self.is_new else model.config.training_summary
        identity = {"data": self.corpora.fingerprint(), "starting model": start, **args.recipe}
        return identity | {name: getattr(args, name) for name in settings}

    def _finish(self) -> None:
        summary = self.selection.restore_best(self.model) | self.corpora.summary()
        minutes = round(self.schedule.position.seconds / 60, 1)
        summary |= {"steps": self.state.global_step, "minutes": minutes, "seed": self.args.seed}
        self.model.eval().config.training_summary = summary | {"recipe": self.recipe.model_dump()}
        self.save_model()
        if self.args.should_save:
            self.folder.remove_checkpoints(keep=self.args.save_total_limit or 0)
            logger.info(f"Saved the weights of step {summary['chosen_step']} to {self.folder.path}")
            for warning in summary["warnings"]:
                logger.warning(warning)
        self.accelerator.wait_for_everyone()
        if self.args.push_to_hub:
            self.push_to_hub()
