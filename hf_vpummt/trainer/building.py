"""The model that a run starts from, and its processor."""

import logging
from dataclasses import asdict
from pathlib import Path

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..tokenization_vpummt import VPUMMTTokenizer
from .corpora import RunCorpora
from .recipe import Recipe

logger = logging.getLogger(__name__)


def starting_model(
    model: VPUMMTForConditionalGeneration | None,
    processor: VPUMMTProcessor | None,
    corpora: RunCorpora,
    recipe: Recipe,
    checkpoint: Path | None,
) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
    """What the user gave, and for the rest what the checkpoint holds or, failing that, what the recipe builds.

    Args:
        model: The user's.
        processor: The user's.
        corpora: Give a new model its languages and its kind of pictures, and a new tokenizer its text.
        recipe: Gives a new model its size.
        checkpoint: The folder that the run resumes from.
    """
    if checkpoint:
        model = model or VPUMMTForConditionalGeneration.from_pretrained(checkpoint)
        return model, VPUMMTProcessor.from_pretrained(checkpoint)
    if model is None:
        return _build(corpora, recipe, processor and processor.tokenizer)
    if processor:
        return model, processor
    if model.name_or_path:
        return model, VPUMMTProcessor.from_pretrained(model.name_or_path)
    if not is_untrained(model):
        raise InputError("This trained model was not loaded from a folder. Pass its processor, as processing_class=.")
    return model, _processor(_learn_tokenizer(corpora, model.config.vocab_size), model.config)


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
    return VPUMMTTokenizer.train(corpora.analyses(), vocab_size)


def _processor(tokenizer: VPUMMTTokenizer, config: VPUMMTConfig) -> VPUMMTProcessor:
    """A new model's processor. The model's search must know its slots."""
    config.slot_token_ids = tokenizer.slot_token_ids
    return VPUMMTProcessor(tokenizer, config.languages, config.picture_features or [])
