"""The model that a run starts from, and its processor."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from transformers import set_seed
from transformers.trainer_utils import number_of_arguments

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..tokenization_vpummt import VPUMMTTokenizer
from ..translation.loading import check_model, load_for_translating
from ..vision.backbones import feature_specs
from ..vision.features import check_specs
from .arguments import VPUMMTTrainingArguments
from .corpora import RunCorpora
from .recipe import Recipe

logger = logging.getLogger(__name__)


class StartingPoint:
    """What the user gave of a model, and how the rest is made.

    Args:
        model: A model, or the folder or Hub id of one or of an adapter.
        model_init: Builds the model, in place of `model`.
        processor: By default, the model's own or a new one.
        backbone: How to extract features. By default, as the model's were.
        args: The run's.

    Attributes:
        model: The user's, or None if the recipe is to build one.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration | str | Path | None,
        model_init: Callable[..., VPUMMTForConditionalGeneration] | None,
        processor: VPUMMTProcessor | None,
        backbone: str | Sequence[str] | None,
        args: VPUMMTTrainingArguments,
    ) -> None:
        if model is not None and model_init is not None:
            raise InputError("model and model_init are both given; choose one")
        self.model: Any = None if isinstance(model, str | Path) else model
        self._model_init = model_init
        self._processor = processor
        self._backbone = backbone
        self._args = args
        self.renew()
        if isinstance(model, str | Path):
            self._load(model)
        if self.model is not None and not any(weight.requires_grad for weight in self.model.parameters()):
            raise InputError("All of this model's weights are frozen, as an int8 Translator's are. Pass its folder.")

    def renew(self) -> bool:
        """Call `model_init` as `Trainer` does: seeded, and with no trial if it takes one. False if there is none."""
        if self._model_init is None:
            return False
        set_seed(self._args.seed)
        self.model = self._model_init(None) if number_of_arguments(self._model_init) else self._model_init()
        return True

    def attach_pictures(self, corpora: RunCorpora) -> None:
        """Open or extract the features that the model takes.

        Args:
            corpora: The run's.
        """
        model = self.model
        specs = feature_specs(self._backbone) if self._backbone else model and model.config.feature_specs
        with self._args.main_process_first(local=False):
            corpora.attach_pictures(Path(self._args.output_dir), specs, self._args.device)
        if model and model.config.uses_pictures and corpora.feature_specs:
            check_specs(model.config.feature_specs, corpora.feature_specs)

    def complete(
        self, corpora: RunCorpora, recipe: Recipe, checkpoint: Path | None
    ) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
        """What the user gave, and for the rest what the checkpoint holds or, failing that, what the recipe builds.

        Args:
            corpora: Give a new model its languages and its kind of pictures, and a new tokenizer its text.
            recipe: Gives a new model its size.
            checkpoint: The folder that the run resumes from.
        """
        self.attach_pictures(corpora)
        set_seed(self._args.seed)
        model = self.model
        if checkpoint:
            model = model or VPUMMTForConditionalGeneration.from_pretrained(checkpoint)
            return model, VPUMMTProcessor.from_pretrained(checkpoint)
        if model is None:
            return _build(corpora, recipe, self._processor and self._processor.tokenizer)
        if self._processor:
            return model, self._processor
        if model.name_or_path:
            return model, VPUMMTProcessor.from_pretrained(model.name_or_path)
        if not is_untrained(model):
            raise InputError("This trained model has no folder. Pass its processor, as processing_class=.")
        return model, _processor(_learn_tokenizer(corpora, model.config.vocab_size), model.config)

    def _load(self, path: str | Path) -> None:
        """With its processor, so that a damaged one is found before any work."""
        if self._processor:  # The folder need not have one.
            self.model = VPUMMTForConditionalGeneration.from_pretrained(check_model(path), dtype=torch.float32)
        else:
            self.model, self._processor = load_for_translating(path, "cpu", torch.float32)
            self.model.requires_grad_(True)  # Merging an adapter leaves the weights frozen.


def is_untrained(model: VPUMMTForConditionalGeneration) -> bool:
    """Whether a model is as it was built. Training of any kind moves the output's bias from zero.

    Args:
        model: The one that training starts from.
    """
    bias = model.encoder.embeddings.output_bias
    return bias.requires_grad and not bias.any()


def _build(
    corpora: RunCorpora, recipe: Recipe, tokenizer: VPUMMTTokenizer | None
) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
    specs = [asdict(spec) for spec in corpora.feature_specs]
    config = VPUMMTConfig(**recipe.model, languages=corpora.languages, picture_features=specs)
    if not config.uses_pictures:
        config.picture_features = []
    tokenizer = tokenizer or _learn_tokenizer(corpora, config.vocab_size)
    config.vocab_size = len(tokenizer)
    return VPUMMTForConditionalGeneration(config), _processor(tokenizer, config)


def _learn_tokenizer(corpora: RunCorpora, vocab_size: int) -> VPUMMTTokenizer:
    logger.info("Learning the tokenizer")
    return VPUMMTTokenizer.train(corpora.analyses(), vocab_size, corpora.synonyms)


def _processor(tokenizer: VPUMMTTokenizer, config: VPUMMTConfig) -> VPUMMTProcessor:
    """A new model's processor. The model's search must know its slots."""
    config.slot_token_ids = tokenizer.slot_token_ids
    return VPUMMTProcessor(tokenizer, config.languages, config.picture_features or [])
