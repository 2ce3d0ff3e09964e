"""What the corpora tell a model before its first step."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..objectives.training_data import TrainingData
from ..text.token_ids import EOS, FIRST_TEXT
from .curriculum import Curriculum
from .word_detectors import fit_detectors


def allow_tokens(model: VPUMMTForConditionalGeneration, data: Sequence[TrainingData], only: bool) -> None:
    """Let each language write the tokens of its text, and the digits and signs that any language may need.

    Args:
        model: Its vocabularies are changed.
        data: Each of the run's corpora.
        only: Forbid all other tokens. Otherwise the model keeps those that it has.
    """
    is_neutral = ~data[0].has_letters
    is_neutral[:FIRST_TEXT] = False
    is_neutral[EOS] = True
    allowed = token_counts(data) > 0
    allowed[:, : len(is_neutral)] |= is_neutral
    vocabularies = model.encoder.embeddings.vocabularies
    vocabularies.copy_(allowed if only else allowed | vocabularies.cpu())


def warm_start(model: VPUMMTForConditionalGeneration, curriculum: Curriculum) -> None:
    """Give an untrained model each token's frequency and looks, what each objective knows, and the recipe's search.

    Args:
        model: It is changed in place.
        curriculum: The objectives and their corpora.
    """
    model.encoder.embeddings.output_bias.data.copy_((token_counts(curriculum.data) + 1).log() / 2)
    if model.encoder.word_detectors is not None:
        fit_detectors(model.encoder.word_detectors, curriculum.data)
    for objective in curriculum.first_of_each_name():
        objective.initialise()
    search = model.generation_config
    recipe = curriculum.recipe
    if search.num_beams is None and recipe.num_beams > 1:  # A greedy search with a length penalty cannot be saved.
        search.update(num_beams=recipe.num_beams, length_penalty=recipe.length_penalty)


def token_counts(data: Sequence[TrainingData]) -> Tensor:
    """[languages, vocabulary]: how often each token occurs.

    Args:
        data: Each of the run's corpora.
    """
    return torch.stack([part.counts for part in data]).sum(0)
