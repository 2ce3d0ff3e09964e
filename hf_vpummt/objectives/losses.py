"""The loss of a batch. Sums are divided by fixed sizes, so that the parts of a batch add up to the whole."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..data.batching import Examples
from ..modeling_vpummt import VPUMMTForConditionalGeneration, VPUMMTForPreTraining
from ..runtime.randomness import uniform
from ..vision.features import Picture
from .noise import mask_regions, mask_words


def translation_losses(
    model: VPUMMTForConditionalGeneration,
    batch: Examples,
    lang: int,
    pictures: dict[str, Tensor],
    objectives: Sequence[str],
    mean_length: float,
    smoothing: float,
    inclusion: Tensor | None = None,
) -> dict[str, Tensor]:
    """The terms of Eq 17, summed over rows: each objective's cross-entropy (Eq 9 and 14) and the alignment loss."""
    tensors = batch.sources, batch.source_langs, batch.targets, batch.objectives, batch.weights
    sources, source_langs, targets, made_by, weights = (tensor.to(model.device) for tensor in tensors)
    encoded = model.encoder(sources, src_lang_ids=source_langs, output_alignment_loss=True, **pictures)
    langs = torch.full_like(source_langs, lang)
    inclusion = None if inclusion is None else inclusion.to(model.device)
    per_row = model.label_losses(targets, langs, encoded, smoothing, inclusion).sum(1) * weights / mean_length
    losses = {name: (per_row * (made_by == index)).sum() for index, name in enumerate(objectives)}
    if encoded.alignment_loss is not None:
        losses["alignment"] = model.config.alignment_weight * encoded.alignment_loss.sum()
    return losses


def sample_vocabulary(targets: Tensor, counts: Tensor, samples: int) -> Tensor:
    """Each token's chance of being in the softmax, or zero if it was left out this time.

    The targets are always in. Others are drawn by priority sampling (Duffield et al. 2007), so that the sum of
    their scores over their chances estimates the whole denominator without bias.
    """
    weights = (counts + 0.1).index_fill(0, targets.flatten(), torch.inf)
    priorities = weights / (1 - uniform(weights.shape))
    size = -(-(int(weights.isinf().sum()) + samples) // 128) * 128  # few shapes
    if size >= len(weights):
        return torch.ones_like(weights)
    threshold = priorities.kthvalue(len(weights) - size).values
    return (weights / threshold).clamp(max=1) * (priorities > threshold)


def masked_losses(
    model: VPUMMTForPreTraining, batch: Examples, pictures: Picture | None, rate: float
) -> dict[str, Tensor]:
    """The terms of Eq 16, times the number of rows."""
    input_ids, labels = mask_words(batch.targets, rate)
    inputs = {"input_ids": input_ids, "labels": labels, "src_lang_ids": batch.source_langs}
    inputs |= {} if pictures is None else mask_regions(pictures, rate)
    output = model(**{name: tensor.to(model.device) for name, tensor in inputs.items()}, output_logits=False)
    alignment = model.config.alignment_weight * output.alignment_loss
    losses = {"masked_words": output.word_loss, "masked_regions": output.region_loss, "alignment": alignment}
    return {name: loss * len(batch) for name, loss in losses.items()}
