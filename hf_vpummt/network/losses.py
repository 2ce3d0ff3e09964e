"""Cross-entropy over each language's own vocabulary."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.token_ids import IGNORED
from .embeddings import VPUMMTEmbeddings
from .packing import Packing, can_read, is_tracing


def token_losses(
    embeddings: VPUMMTEmbeddings,
    hidden: Tensor,
    labels: Tensor,
    lang_ids: Tensor,
    label_smoothing: float = 0.0,
    token_chances: Tensor | None = None,
    word_bias: Tensor | None = None,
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
        word_bias: [batch, vocabulary]: added to the logits at all of a row's positions.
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
        if word_bias is not None:
            rows = torch.arange(len(labels), device=labels.device)[:, None].expand_as(labels)
            logits = logits + word_bias[:, tokens][packing.pack(rows).flatten()]
        found = cross_entropy(logits, targets.flatten(), label_smoothing)
        guesses = (chosen & ~writable) * math.log(len(vocabulary))
        losses = losses + packing.unpack(found.view_as(targets)) + guesses
    return losses


def cross_entropy(logits: Tensor, targets: Tensor, label_smoothing: float) -> Tensor:
    """`F.cross_entropy` of each row, in float32.

    Args:
        logits: [rows, tokens].
        targets: [rows], with -100 where there is none.
        label_smoothing: The share of each target that is spread over all tokens.
    """
    if logits.requires_grad and can_read(logits):
        return _CrossEntropy.apply(logits, targets, label_smoothing)
    return F.cross_entropy(logits.float(), targets, reduction="none", label_smoothing=label_smoothing)


class _CrossEntropy(torch.autograd.Function):
    """The gradient is the prediction less the target. Autograd takes three times as many passes to find that."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        log_probabilities = logits.float().log_softmax(1)
        ctx.save_for_backward(log_probabilities, targets)
        ctx.smoothing = smoothing
        losses = (1 - smoothing) * F.nll_loss(log_probabilities, targets, reduction="none")
        return losses - smoothing * log_probabilities.mean(1) * (targets != IGNORED)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor, None, None]:
        log_probabilities, targets = ctx.saved_tensors
        gradient = log_probabilities.softmax(1).sub_(ctx.smoothing / log_probabilities.shape[1])
        gradient[torch.arange(len(targets)), targets.clamp(min=0)] -= 1 - ctx.smoothing
        return gradient.mul_((weights * (targets != IGNORED))[:, None]), None, None
