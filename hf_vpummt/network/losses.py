"""Cross-entropy over each language's own vocabulary."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.token_ids import IGNORED
from .embeddings import VPUMMTEmbeddings
from .packing import Packing, is_tracing


def token_losses(
    embeddings: VPUMMTEmbeddings,
    hidden: Tensor,
    labels: Tensor,
    lang_ids: Tensor,
    label_smoothing: float = 0.0,
    token_chances: Tensor | None = None,
) -> Tensor:
    """Cross-entropy, [batch, length], computed only at labels and only over each row's language.

    A label that the language cannot write costs as much as a guess among all tokens, and has no gradient.

    Args:
        embeddings: The model's table of words, which is its output layer.
        hidden: [batch, length, dim].
        labels: [batch, length], with -100 where there is none.
        lang_ids: [batch].
        label_smoothing: The share of each label that is spread over the language's vocabulary.
        token_chances: [vocabulary], for a sampled softmax: each token's chance of having been drawn, or zero
            if it was not.
    """
    losses = torch.zeros(labels.shape, device=labels.device)
    ids = labels.clamp(min=0)
    languages = range(len(embeddings.vocabularies)) if is_tracing() else lang_ids.unique().tolist()
    for language in languages:
        vocabulary = embeddings.vocabularies[language]
        bias = embeddings.output_bias[language].float()
        if token_chances is not None:
            vocabulary = vocabulary & (token_chances > 0)
            bias = bias - token_chances.log()
        tokens = vocabulary.nonzero()[:, 0]
        chosen = (labels != IGNORED) & (lang_ids == language)[:, None]
        writable = vocabulary[ids]
        targets = (vocabulary.cumsum(0) - 1)[ids].masked_fill(~(chosen & writable), IGNORED)  # places in `tokens`

        packing = Packing(chosen)
        states = packing.pack(hidden).flatten(0, -2)
        targets = packing.pack(targets)
        logits = F.linear(states, embeddings.tokens(tokens), bias[tokens].to(embeddings.output_bias.dtype))
        found = F.cross_entropy(logits.float(), targets.flatten(), reduction="none", label_smoothing=label_smoothing)
        guesses = (chosen & ~writable) * math.log(len(vocabulary))
        losses = losses + packing.unpack(found.view_as(targets)) + guesses
    return losses
