"""One trainer for every recipe: from corpora to a finished model."""

import copy
import json
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list
from torch import nn
from transformers import (
    DefaultFlowCallback,
    EvalPrediction,
    PreTrainedConfig,
    PreTrainedModel,
    PrinterCallback,
    TrainerCallback,
)
from transformers.trainer import DEFAULT_PROGRESS_CALLBACK
from transformers.trainer_utils import PredictionOutput, TrainOutput, speed_metrics

from ..data.corpora import Captions
from ..data.readers.encodings import Encoding
from ..data.reading import Parallel, Sources
from ..errors import InputError
from ..hub.ancestry import ancestors_of
from ..hub.destination import check_destination
from ..hub.files import LOG
from ..hub.origin import record_origin
from ..hub.publishing import publish, write_model
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.generation import evaluating
from ..objectives import OBJECTIVES
from ..processing_vpummt import VPUMMTProcessor
from ..runtime.devices import keep_freed_memory
from ..runtime.workers import threads_for_jobs_only
from ..translation.calibration import calibrate
from ..translation.translator import Translator
from ..vision.store import FeatureStore
from .arguments import VPUMMTTrainingArguments
from .building import StartingPoint
from .checkpoints import Checkpoint, describe_run, run_identity, write_state, write_trainer_state
from .corpora import RunCorpora
from .curriculum import ObjectiveClasses
from .flow import Interrupted
from .folder import OutputFolder
from .health import Checkup
from .loop import RecipeLoop
from .precision import autocast, ensure_scaler
from .recipe import StageCorpora
from .reporting import announced_if_slow, report_checkup
from .resuming import Resume, choose_checkpoint, clear_the_way
from .run import Run
from .validation import SAMPLES, Validation
from .warm_start import token_counts

logger = logging.getLogger(__name__)

SAVING_SECONDS = 3


class VPUMMTTrainer(RecipeLoop):
    """Does all that is needed, from features and the tokenizer to the finished model in `args.output_dir`.

    The constructor only reads and checks. Features, the tokenizer and the model are made when they are first needed.

    Args:
        model: A model, its folder or its Hub id, to start from. By default, the recipe builds one.
        args: How the run is carried out.
        train_dataset: Unpaired captions: for each language code, a file, a `datasets.Dataset` or a list of them.
        parallel: Translations: such sources paired by line, or a table with a column for each language.
        comparable: Like `train_dataset`, for captions of the same pictures.
        eval_dataset: Like `parallel`. It chooses the weights; by default, round trips of held-out captions do.
        word_list: A file of known translations of words, to seed the lexicon.
        images, features: A folder of pictures, or a feature store.
        backbone: How to extract features from `images`, as `vpummt extract --backbone` takes it.
        ground: A language, usually "en", for whose words a picture-and-text model vouches. The run is then grounded.
        encoding: That of the text files, or one for each language.
        objectives: Subclasses of `Objective`, by the names that the recipe calls them.
        processing_class: The processor, whose tokenizer is used. By default, the model's own or a new one.
        model_init: Builds the model anew for each call of `train`, in place of `model`.
        compute_metrics: Gets each evaluation's translations and references as token ids, and returns more metrics.
        callbacks, optimizers, optimizer_cls_and_kwargs: As for `Trainer`.
    """

    control: Any
    model_wrapped: nn.Module

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration | str | Path | None = None,
        args: VPUMMTTrainingArguments | None = None,
        *,
        train_dataset: Sources | None = None,
        parallel: Parallel | None = None,
        comparable: Sources | None = None,
        eval_dataset: Parallel | None = None,
        word_list: str | Path | None = None,
        images: str | Path | None = None,
        features: str | Path | FeatureStore | None = None,
        backbone: str | Sequence[str] | None = None,
        ground: str | None = None,
        encoding: Encoding = "utf-8",
        objectives: ObjectiveClasses | None = None,
        processing_class: VPUMMTProcessor | None = None,
        model_init: Callable[..., VPUMMTForConditionalGeneration] | None = None,
        compute_metrics: Callable[[EvalPrediction], dict] | None = None,
        callbacks: list[TrainerCallback] | None = None,
        optimizers: tuple[Any, Any] = (None, None),
        optimizer_cls_and_kwargs: tuple[type[torch.optim.Optimizer], dict[str, Any]] | None = None,
    ) -> None:
        args = copy.copy(args) if args else VPUMMTTrainingArguments()
        if not isinstance(args, VPUMMTTrainingArguments):
            raise InputError(f"args is a {type(args).__name__}; pass VPUMMTTrainingArguments, which has the recipe")
        self.folder = OutputFolder(args.output_dir)
        self.folder.check(args.overwrite)
        self.objectives: ObjectiveClasses = {**OBJECTIVES, **(objectives or {})}
        recipe = args.load_recipe()
        recipe.check_objectives(self.objectives)
        if args.push_to_hub and args.process_index == 0:
            check_destination(self._repo_id(args), private=args.hub_private_repo, token=args.hub_token)

        if model is None and any(optimizers):
            raise InputError("optimizers holds a model's weights; pass that model, or use optimizer_cls_and_kwargs")
        self._start = StartingPoint(model, model_init, processing_class, backbone, args)
        model = self._start.model

        given = StageCorpora.model_construct(
            mono=train_dataset, parallel=parallel, comparable=comparable, images=images, features=features
        )
        languages = None if model is None else list(model.config.languages)
        with announced_if_slow("Reading the corpora"):
            self.corpora = RunCorpora(given, recipe, eval_dataset, word_list, encoding, languages, ground)
        self.recipe = self.corpora.fit(recipe)
        if args.metric_for_best_model is None:
            args.metric_for_best_model = "chrf" if any(self.corpora.main.validation) else "faithful_round_trip"
        if args.greater_is_better is None:
            args.greater_is_better = True

        super().__init__(
            PreTrainedModel(PreTrainedConfig()) if model is None else model,  # It insists on one, if empty.
            args,
            eval_dataset={} if eval_dataset is None else eval_dataset,  # There are always held-out captions.
            compute_metrics=compute_metrics,
            callbacks=callbacks,
            optimizers=optimizers,
            optimizer_cls_and_kwargs=optimizer_cls_and_kwargs,
        )
        del self.model, self.processing_class  # The properties below make them.
        for replaced in DefaultFlowCallback, PrinterCallback, DEFAULT_PROGRESS_CALLBACK:
            self.remove_callback(replaced)
        ensure_scaler(self.accelerator, args)
        self._resumed: Any = None  # a `Checkpoint`, until the optimiser has its state

    @cached_property
    def model(self) -> VPUMMTForConditionalGeneration:
        """The model that is trained."""
        self._prepare_model()
        return self.model

    @cached_property
    def processing_class(self) -> VPUMMTProcessor:
        """Its processor."""
        self._prepare_model()
        return self.processing_class

    def train(self, resume_from_checkpoint: Resume = None, trial: Any = None, **kwargs: Any) -> TrainOutput:
        """Run the recipe, and leave the chosen weights in the output folder.

        Args:
            resume_from_checkpoint: A checkpoint's folder, or False to start afresh and leave the checkpoints be.
                By default, an unfinished run in the output folder is resumed. True insists that there is one.
            trial: Not supported: the recipe holds most hyperparameters, so give each trial a trainer.
            kwargs: As for `Trainer.train`.
        """
        if trial is not None:
            raise InputError("trial is not supported; give each trial its own recipe and trainer")
        args = self.args
        resume = args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        with self.folder.lock() if args.should_save else nullcontext():
            self.folder.check(args.overwrite)
            checkpoint = self._start_run(resume)
            try:
                with (
                    self.run.flow.stopping_on_signals(args.world_size),
                    threads_for_jobs_only(self.model.config.d_model),
                ):
                    output = super().train(checkpoint and str(checkpoint.path), **kwargs)
            except Interrupted:
                if self.run.flow.saved_step != self.state.global_step:
                    self._save_checkpoint(self.model, trial)
                logger.warning(f"Stopped at step {self.state.global_step} and saved. Run the same command to resume.")
                raise KeyboardInterrupt from None
            finally:
                self.is_in_train = False
                self.run.progress.close()
                for callback in self.run.callbacks:
                    self.remove_callback(callback)
            self._finish()
        return output

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: list[str] | None = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Translate as `Translator` does, and log the scores. During training, they choose the weights.

        Args:
            eval_dataset: Translations, as the constructor takes them, or several such sets by name. By default, the
                held-out captions and the constructor's `eval_dataset`.
            ignore_keys: Unused.
            metric_key_prefix: Starts each metric's name.
        """
        if isinstance(eval_dataset, Mapping) and not eval_dataset.keys() & set(self.corpora.languages):
            metrics: dict[str, float] = {}
            for name, own in eval_dataset.items():
                metrics |= self.evaluate(own, ignore_keys, f"{metric_key_prefix}_{name}")
            return metrics
        pairs = None if eval_dataset is None else self.corpora.read_test_set(eval_dataset)
        if pairs and not all(pairs):
            raise InputError(f"evaluate needs both {' and '.join(self.corpora.languages)}; predict takes one language")
        started = time.time()
        checkup = self._check_up(pairs)
        is_last = not self.is_in_train or self.control.should_training_stop
        if self.is_world_process_zero():
            report_checkup(checkup, self.state.global_step, SAMPLES if is_last else 1)
        if self.is_in_train and self.state.global_step and pairs is None:
            position = self.run.schedule.position
            (position.closing_seconds,) = broadcast_object_list([1.5 * (time.time() - started)])
            self.run.best.consider(self.model, checkup, self.state, position.stage)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in checkup.metrics.items()}
        metrics |= speed_metrics(metric_key_prefix, started)
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(
        self, test_dataset: Parallel, ignore_keys: list[str] | None = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """Translate a set, and score it if it has both languages.

        The predictions and the labels are token ids: first the translations from the model's first language, in
        order, and then those from its second.

        Args:
            test_dataset: Translations as the constructor takes them, or one language's text under its code.
            ignore_keys: Unused.
            metric_key_prefix: Starts each metric's name.
        """
        sides = self.corpora.read_test_set(test_dataset)
        started = time.time()
        with evaluating(self.model), autocast(self.args):
            validation = self._validation()
            if all(sides):
                scores = validation.check(sides, sides).metrics
            else:
                scores = {}
                validation.outputs = [text for lang in (0, 1) for text in validation.translate(sides[lang], lang)]
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        metrics |= speed_metrics(metric_key_prefix, started)
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(*validation.token_ids(), metrics)

    def save_model(self, output_dir: str | Path | None = None, _internal_call: bool = False) -> None:
        """Save the model, its processor, its card and the log.

        Args:
            output_dir: By default, the run's folder.
        """
        if self.args.should_save:
            target = OutputFolder(output_dir or self.args.output_dir)
            with target.new_model() as folder:
                write_model(self.model, self.processing_class, folder, replaces=target.path)
                (folder / LOG).write_text(json.dumps(self.state.log_history, indent=1))

    def init_hf_repo(self, token: str | None = None) -> None:
        """Nothing: the repository is made when there is a model to put in it.

        Args:
            token: Unused.
        """

    def push_to_hub(self, commit_message: str | None = None, token: str | None = None, **kwargs: Any) -> str | None:
        """Upload the model, its processor and its card, and nothing else of the output folder.

        Args:
            commit_message: For the commit.
            token: By default, `hub_token` or the stored one.
            kwargs: As for the model's `push_to_hub`.
        """
        if not self.is_world_process_zero():
            return None
        args = self.args
        options = {"private": args.hub_private_repo, "revision": args.hub_revision, "token": token or args.hub_token}
        options |= {"commit_message": commit_message} | kwargs
        return publish(self.model, self.processing_class, self._repo_id(args), **options)

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        """In place of `Trainer`'s, which a crash can leave half written."""
        args = self.args
        scaler = self.accelerator.scaler
        state = self.run.state_dict()
        if args.should_save:
            state |= {"optimizer": self.optimizer.state_dict(), "scheduler": self.lr_scheduler.state_dict()}
            with self.folder.new_checkpoint(self.state.global_step) as folder:
                write_model(self.model, self.processing_class, folder)
                write_trainer_state(folder, self.state, args, self.callback_handler.callbacks)
                write_state(folder, state | self._record | {"scaler": scaler and scaler.state_dict()})
            if args.save_total_limit is not None:
                best_step = self.run.best.record.get("chosen_step") if args.save_total_limit else None
                self.folder.rotate(args.save_total_limit, best_step)
        self.accelerator.wait_for_everyone()

    def _load_optimizer_and_scheduler(self, checkpoint: str) -> None:
        """The counterpart of `_save_checkpoint`."""
        self._resumed.restore(self.model_wrapped, self.optimizer, self.lr_scheduler, self.accelerator.scaler)
        self._resumed = None

    def _prepare_model(self, checkpoint: Path | None = None) -> None:
        model, self.processing_class = self._start.complete(self.corpora, self.recipe, checkpoint)
        self.model = model.to(self.args.device)
        self.model.config.use_cache = self.args.use_cache
        self.callback_handler.model = self.model
        self.callback_handler.processing_class = self.processing_class
        self._data = self.corpora.tokenise(self.processing_class.tokenizer, model.config)

    def _start_run(self, resume: Resume) -> Checkpoint | None:
        """Make all that the loop needs, as the checkpoint to resume has it if there is one."""
        args = self.args
        self._start.attach_pictures(self.corpora)
        started = time.monotonic()
        if self.run and self._start.renew():
            del self.model
        if self._owns_optimizer:
            self.optimizer = None
        start = self._start.model
        identity = run_identity(args, self._fingerprint(), start and start.config.training_summary)
        checkpoint = choose_checkpoint(self.folder, resume, identity, args)
        self._record = describe_run(identity, args, checkpoint)
        if not self.run or not checkpoint:
            self._ancestors = ancestors_of(start) if start else []
        recipe = args.load_recipe(self._record["named_recipes"])
        args.follow(recipe)
        self.recipe = self.corpora.fit(recipe)

        if checkpoint:
            logger.info(f"Resuming from {checkpoint.path}")
        if checkpoint or "model" not in vars(self):
            self._prepare_model(checkpoint.path if checkpoint else None)
        self.run = Run(self.model, self.recipe, self.corpora, self._data, self.objectives, args, checkpoint)
        self._resumed = checkpoint
        if args.max_minutes:
            spent = time.monotonic() - started
            self.run.schedule.position.allowed_seconds = 0.99 * 60 * args.max_minutes - spent - SAVING_SECONDS
        # With this, `Trainer` does not wrap the model in DDP, which allows only one forward pass of fixed shape.
        self.model_wrapped = self.run.curriculum.networks
        self.callback_handler.callbacks[:0] = self.run.callbacks
        keep_freed_memory()

        self.accelerator.wait_for_everyone()
        if args.should_save:
            clear_the_way(self.folder, checkpoint, discard=args.overwrite and resume is None)
        return checkpoint

    def _validation(self) -> Validation:
        translator = Translator(self.model, self.processing_class)
        batch_size = self.args.per_device_eval_batch_size
        return Validation(translator, self.corpora, self._data[0], batch_size, self.compute_metrics)

    def _check_up(self, pairs: list[Captions] | None = None) -> Checkup:
        """The first process translates, and all get the result."""
        checkup = None
        with evaluating(self.model), autocast(self.args):
            if self.is_world_process_zero():
                main = self.corpora.main
                checkup = self._validation().check(pairs or main.held_out, pairs or main.validation)
        return broadcast_object_list([checkup])[0]

    def _finish(self) -> None:
        args = self.args
        best = self.run.best
        if args.load_best_model_at_end and best.record:
            summary = {"criterion": best.criterion, **best.record}
        else:
            checkup = self._check_up()
            summary = {"criterion": "coming last", "chosen_step": self.state.global_step}
            summary |= {"metrics": checkup.metrics, "warnings": checkup.warnings}
        summary |= self.corpora.summary()
        summary |= {"steps": self.state.global_step, "minutes": round(self.run.schedule.position.seconds / 60, 1)}
        summary |= {"seed": args.seed, "recipe": self.recipe.model_dump(), "ancestors": self._ancestors}
        self.model.eval()
        self._record_training(summary)
        self.save_model()
        if args.should_save:
            record_origin(self.model, self.folder.path)
            self._close_checkpoints()
            logger.info(f"Saved the weights of step {summary['chosen_step']} to {self.folder.path}")
            for warning in summary["warnings"]:
                logger.warning(warning)
        self.accelerator.wait_for_everyone()
        if args.push_to_hub:
            self.push_to_hub()

    def _close_checkpoints(self) -> None:
        if self.args.save_total_limit == 0:
            self.folder.remove(self.folder.checkpoints())
        self.folder.close(self.folder.checkpoints())

    def _fingerprint(self) -> str:
        return self.corpora.fingerprint()

    def _record_training(self, summary: dict[str, Any]) -> None:
        self.model.config.training_summary = summary
        if self._ancestors:
            for corpus, counts in zip(self.corpora.analyses(), token_counts(self._data), strict=True):
                self.processing_class.tokenizer.count_as_met(corpus, counts.tolist())
        held_out = [captions.texts for captions in self.corpora.main.held_out]
        self.model.config.doubt_thresholds = calibrate(self._validation().translator, held_out)

    def _repo_id(self, args: VPUMMTTrainingArguments) -> str:
        return args.hub_model_id or self.folder.path.absolute().name
