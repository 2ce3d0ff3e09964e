"""The hooks through which `Trainer`'s loop takes the steps of a recipe."""

from typing import Any

import torch
from accelerate.utils.memory import clear_device_cache
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from transformers import Trainer

from .arguments import VPUMMTTrainingArguments
from .distributed import average_gradients
from .gradients import add_gradients, refuse_non_finite
from .losses import forward_passes
from .optimizer import add_missing_weights, build_optimizer
from .precision import autocast
from .recipe import Recipe
from .rounds import Rounds, StepPart


class RecipeLoop(Trainer):
    """Batches, gradients, the optimiser and the log. `VPUMMTTrainer` starts, judges and finishes the run."""

    args: VPUMMTTrainingArguments
    recipe: Recipe
    optimizer: Any
    lr_scheduler: Any
    run: Any = None  # a `Run`, once `train` has been called
    _owns_optimizer = False

    def get_train_dataloader(self) -> Rounds:
        """The batches of the present run."""
        return self.run.rounds

    def get_resumed_dataloader(self, dataloader: Rounds, num_batches: int) -> Rounds:
        """The same loader, since a checkpoint records how far it has come.

        Args:
            dataloader: The run's.
            num_batches: Unused.
        """
        return dataloader

    def training_step(self, model: nn.Module, inputs: StepPart, num_items_in_batch: Any = None) -> Tensor:
        """Add the gradient of one part of a step. On a CPU, each language has a thread.

        Args:
            model: All networks that are trained.
            inputs: A batch for each language.
            num_items_in_batch: Unused: `compute_loss` gives a mean, which counts by its number of rows.
        """
        if not self.model.training:
            model.train()
        args = self.args
        run = self.run
        objectives = run.curriculum.of_stage(run.schedule.position.stage)
        rows_in_a_step = 2 * args.gradient_accumulation_steps * self.recipe.batch_size

        def loss_of(lang: int) -> Tensor:
            total = torch.zeros((), device=args.device)
            for made in forward_passes(objectives, inputs["batches"][lang]):
                keywords = self._prepare_inputs(made.first.inputs(made.batch, lang))
                with self.compute_loss_context_manager():
                    loss = self.compute_loss(made.first.network, dict(keywords))
                share = len(made.batch) / rows_in_a_step
                run.losses.add(made, keywords, lang, share)
                total = total + share * loss
            return total

        scaler = self.accelerator.scaler
        scale = scaler.scale(torch.ones((), device=args.device)) if scaler else 1.0
        loss = add_gradients(loss_of, run.curriculum.weights, inputs["seeds"], scale)
        if self.accelerator.sync_gradients:
            run.losses.steps += 1
            average_gradients(run.curriculum.weights)
            if args.torch_empty_cache_steps and self.state.global_step % args.torch_empty_cache_steps == 0:
                clear_device_cache()
            if not scaler:  # The scaler passes over such a step, and lowers its scale.
                refuse_non_finite(run.curriculum.weights, self.state.global_step + 1)
        return loss

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Eq 17, or Eq 16, for one language's batch. Every gradient of a run comes from here.

        Args:
            model: The translator, or the network of the batch's objective if that has its own.
            inputs: The keywords of its `forward`. Set "output_logits" there to get logits.
            return_outputs: Return the model's output after the loss.
            num_items_in_batch: Unused: `inputs` holds it.
        """
        outputs = model(**inputs)
        if self.is_in_train:
            self.run.losses.note_output(outputs)
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def autocast_smart_context_manager(self, cache_enabled: bool | None = True) -> torch.autocast:
        """The precision of `compute_loss`.

        Args:
            cache_enabled: Unused.
        """
        return autocast(self.args)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        """The recipe's optimiser, unless the user has given or named another.

        Args:
            model: What it trains. By default, the model and the objectives' own networks.
        """
        args = self.args
        networks = model or (self.run.curriculum.networks if self.run else self.model)
        if self.optimizer is not None:
            add_missing_weights(self.optimizer, networks, besides=self.model)
            return self.optimizer
        self._owns_optimizer = True
        if not args.optim and not self.optimizer_cls_and_kwargs:
            betas = args.adam_beta1, args.adam_beta2
            self.optimizer = build_optimizer(networks, self.recipe, betas, args.adam_epsilon)
            return self.optimizer
        optimizer = super().create_optimizer(networks)
        for group in optimizer.param_groups:  # A checkpoint holds only plain numbers.
            group.update({name: float(group[name]) for name in ("lr", "weight_decay") if group.get(name) is not None})
        return optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> Any:
        """The recipe's schedule, or the one that `lr_scheduler_type` names. Either keeps pace with the clock.

        Args:
            num_training_steps: The run's length, unless the clock ends it first.
            optimizer: By default, the trainer's.
        """
        if self.lr_scheduler is not None:
            return self.lr_scheduler
        schedule = self.run.schedule
        if self.args.lr_scheduler_type is None:
            self.lr_scheduler = LambdaLR(optimizer or self.optimizer, schedule.rate_factor)
            self._created_lr_scheduler = True
        elif isinstance(scheduler := super().create_scheduler(num_training_steps, optimizer), LambdaLR):
            scheduler.lr_lambdas = list(map(schedule.keeping_pace, scheduler.lr_lambdas))
        return self.lr_scheduler

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the loss's terms, the time and the stage to a line of the log.

        Args:
            logs: Figures by name.
            start_time: As for `Trainer.log`.
        """
        if not self.is_in_train:
            return super().log(logs, start_time)
        if "loss" in logs:
            logs |= self.run.losses.flush()
        super().log(logs | {"minutes": self.run.schedule.position.seconds / 60}, start_time)
        self.state.log_history[-1]["stage"] = self.run.schedule.stage.name  # Trackers take only numbers.
