"""A new model and its processor, fitted to the corpora."""

import logging
from dataclasses import asdict

import torch
from torch import Tensor

from ..configuration_vpummt import VPUMMTConfig
from ..data.batching import Sentences
from ..data.corpora import Corpora
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..text.token_ids import BYTE_TOKENS, EOS, FIRST_ORDINARY
from ..tokenization_vpummt import VPUMMTTokenizer
from .recipe import Recipe

logger = logging.getLogger(__name__)


def build_model(corpora: Corpora, recipe: Recipe) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
    specs = [asdict(spec) for spec in corpora.store.specs] if corpora.store else []
    config = VPUMMTConfig(**recipe.model, languages=corpora.languages, picture_features=specs)
    tokenizer = VPUMMTTokenizer.train(corpora.analyses, config.vocab_size)
    config.vocab_size = len(tokenizer)
    if not config.uses_pictures:
        config.picture_features = []
    model = VPUMMTForConditionalGeneration(config)
    model.generation_config.update(num_beams=recipe.num_beams, length_penalty=recipe.length_penalty)
    model.encoder.embeddings.vocabularies.zero_()
    return model, VPUMMTProcessor(tokenizer, corpora.languages, config.picture_features or [])


def written_tokens(tokenizer: VPUMMTTokenizer, corpora: list[Sentences]) -> Tensor:
    """[languages, vocabulary]: what each language's text holds, with the digits and signs that any may need."""
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    is_neutral = torch.tensor([not any(map(str.isalpha, piece)) for piece in pieces])
    is_neutral[: FIRST_ORDINARY + len(BYTE_TOKENS)] = False
    is_neutral[EOS] = True
    return torch.stack([(corpus.token_counts(len(pieces)) > 0) | is_neutral for corpus in corpora])
