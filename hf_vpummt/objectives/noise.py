"""Ways to damage a sentence or a picture."""

import torch
from torch import Tensor

from ..data.batching import compact
from ..runtime.randomness import integers, normal, uniform
from ..text.token_ids import FIRST_ORDINARY, IGNORED, MASK, PAD
from ..vision.features import Picture, present_regions


def add_noise(ids: Tensor, shuffle: float, drop: float, blank: float) -> Tensor:
    """N(x) of Eq 8: move tokens, drop some and blank others. EOS stays last.

    Args:
        ids: [batch, length].
        shuffle: Each token moves fewer places than this.
        drop: The share of tokens that are left out.
        blank: The share of tokens that are masked.
    """
    ordinary = ids >= FIRST_ORDINARY
    places = torch.arange(ids.shape[1]) + shuffle * uniform(ids.shape).where(ordinary, 1.0)
    ids = ids.gather(1, places.argsort(dim=1, stable=True))
    chance = uniform(ids.shape)
    chance[:, 0].clamp_(min=drop)  # Something must be left.
    blanked = ids.masked_fill(ordinary & (chance < drop + blank), MASK)
    return compact(blanked.masked_fill(ordinary & (chance < drop), PAD))


def mask_words(ids: Tensor, rate: float) -> tuple[Tensor, Tensor]:
    """Eq 15's input and labels. Of the chosen words 80% are masked, 10% replaced and 10% kept.

    Args:
        ids: [batch, length].
        rate: The share of words that are chosen.
    """
    ordinary = ids >= FIRST_ORDINARY
    chosen, masked, replaced = _choose(ordinary, rate)
    return _swap_in(ids, replaced, ordinary).masked_fill(masked, MASK), ids.where(chosen, IGNORED)


def mask_regions(pictures: Picture, rate: float) -> dict[str, Tensor]:
    """The same for regions, as inputs of `VPUMMTForPreTraining`. A masked region keeps its box.

    Args:
        pictures: A batch of them.
        rate: The share of regions that are chosen.
    """
    present = present_regions(pictures.features)
    chosen, masked, replaced = _choose(present, rate)
    return {
        "pixel_features": _swap_in(pictures.features, replaced, present).masked_fill(masked[..., None], 0),
        "pixel_boxes": pictures.boxes,
        "pixel_mask": present,
        "region_labels": pictures.labels.long().where(chosen, IGNORED),
        "region_targets": pictures.features * chosen[..., None],
    }


def blur(pictures: Picture, amount: float) -> Picture:
    """Add noise in proportion to each row, so that a caption cannot be memorised by its picture.

    Args:
        pictures: One, or a batch.
        amount: The noise's size relative to a row's.
    """
    scale = amount * pictures.features.square().mean(-1, keepdim=True).sqrt()
    return pictures._replace(features=pictures.features + scale * normal(pictures.features.shape))


def _choose(eligible: Tensor, rate: float) -> tuple[Tensor, Tensor, Tensor]:
    chance = uniform(eligible.shape).where(eligible, torch.inf) / rate
    return chance < 1, chance < 0.8, (chance >= 0.8) & (chance < 0.9)


def _swap_in(values: Tensor, places: Tensor, donors: Tensor) -> Tensor:
    pool = values[donors]
    return values.index_put((places,), pool[integers(max(1, len(pool)), (int(places.sum()),))])
