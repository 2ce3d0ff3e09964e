"""What every objective shares."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from ..data.batching import Examples
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import picture_inputs
from ..runtime.randomness import uniform
from ..text.token_ids import IGNORED, PAD
from .noise import add_noise
from .settings import ObjectiveSettings
from .softmax import sample_vocabulary, sampling_weights
from .training_data import TrainingData


class Objective:
    """One term of Eq 17: a way to make pairs of a source and a target. A subclass needs only `make`.

    On a CPU the two languages are served at the same time, by two threads. So keep any state apart by language,
    and draw random numbers from `hf_vpummt.runtime.randomness`.

    Args:
        name: What the recipe calls it.
        model: The model that is being trained.
        data: The corpora of the stages that use it.
        settings: The recipe.

    Attributes:
        network: The module whose `forward` takes `inputs` and returns the loss. All of its weights are trained.
        translates: Whether it teaches the decoder. A stage in which nothing does is not evaluated.
    """

    translates = True

    def __init__(
        self, name: str, model: VPUMMTForConditionalGeneration, data: TrainingData, settings: ObjectiveSettings
    ) -> None:
        self.name = name
        self.model = model
        self.data = data
        self.settings = settings
        self.network: nn.Module = model

    def initialise(self) -> None:
        """Give the weights of an untrained model a better start than chance. It is called once, before step 1."""

    def regularise(self, steps: float) -> None:
        """Change weights directly. It is called before each round of any stage, and must do the same in each process.

        Args:
            steps: The round's length, times the share of the learning rate that the schedule gives it.
        """

    def pool(self, lang: int) -> Tensor:
        """What the trainer draws from, in shuffled epochs. By default, the rows of the language's captions.

        Args:
            lang: The index of the targets' language.
        """
        return self.data.usable[lang]

    def make(self, drawn: Tensor, lang: int) -> Examples:
        """Sources, and the targets that the model should turn them into. The model is frozen meanwhile.

        Args:
            drawn: Items of `pool`, enough for a round of steps.
            lang: The index of the targets' language.
        """
        raise NotImplementedError

    def captions(self, rows: Tensor, lang: int) -> Examples:
        """Real captions, each as its own source, less the pictures that the recipe withholds.

        Args:
            rows: Which captions.
            lang: The index of their language.
        """
        sentences = self.data.sentences[lang]
        ids = sentences.padded(rows)
        images = sentences.images[rows.numpy()]
        dropout = 1 if self.name in self.settings.objectives_without_pictures else self.settings.picture_dropout
        images[(uniform(rows.shape) < dropout).numpy()] = None
        return Examples(ids, torch.full_like(rows, lang), ids, images, torch.ones(len(rows)), torch.zeros_like(rows))

    def examples(self, drawn: Tensor, lang: int) -> Examples:
        """What `make` gives, with the recipe's noise and slots.

        Args:
            drawn: Items of `pool`.
            lang: The index of the targets' language.
        """
        made = self.make(drawn, lang)
        if not len(made):
            return made
        if noise := self.settings.noise.get(self.name):
            made = replace(made, sources=add_noise(made.sources, noise.shuffle, noise.drop, noise.blank))
        if self.data.slots and (made.source_langs != lang).all():
            sources, targets = self.data.slots.insert(made.sources, made.targets, lang)
            made = replace(made, sources=sources, targets=targets)
        return made

    def inputs(self, batch: Examples, lang: int) -> dict[str, Any]:
        """The keywords of `network`'s `forward`. Objectives that share both this and `network` share one pass.

        Args:
            batch: The rows of one step.
            lang: The index of the targets' language.
        """
        inputs: dict[str, Any] = {
            "input_ids": batch.sources,
            "src_lang_ids": batch.source_langs,
            "tgt_lang_ids": torch.full_like(batch.source_langs, lang),
            "labels": batch.targets.masked_fill(batch.targets == PAD, IGNORED),
            "row_weights": batch.weights,
            "label_smoothing": self.settings.label_smoothing,
            # The expected number of labels, not the real one, so that the parts of a batch add up to the whole.
            "num_items_in_batch": len(batch) * self.data.mean_lengths[lang],
            "output_logits": False,
        }
        inputs |= picture_inputs(self.data.pictures(batch.images, self.settings.picture_noise))
        if samples := self.settings.softmax_samples:
            inputs["token_chances"] = sample_vocabulary(batch.targets, self._sampling_weights[lang], samples)
        return inputs

    def loss_terms(self, inputs: dict[str, Any], output: Any, is_own: Tensor) -> dict[str, Tensor]:
        """Its part of `output.loss`, by the names to log it under. Nothing is learned from this.

        Args:
            inputs: What `network` was given.
            output: What it returned.
            is_own: [batch]: the rows that this objective made.
        """
        return {self.name: (output.row_losses * inputs["row_weights"] * is_own).sum() / inputs["num_items_in_batch"]}

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint must keep for a resumed run to equal an unbroken one: tensors and plain values."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up a checkpoint's state.

        Args:
            state: What `state_dict` gave, with its tensors on the CPU.
        """

    @cached_property
    def _sampling_weights(self) -> Tensor:
        return sampling_weights(self.data.counts, self.model.encoder.embeddings.vocabularies.cpu())
