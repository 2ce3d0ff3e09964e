"""How a picture joins a sentence: the attention gate (Eq 2-4) and the alignment loss (Eq 5-7)."""

from importlib.metadata import entry_points
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from .attention import additive_mask

ENTRY_POINTS = "hf_vpummt.fusions"
_FUSIONS: dict[str, type["Fusion"]] = {}


class Fusion(nn.Module):
    """Mixes a picture into the encoder's output. `class Mine(Fusion, name="mine")` allows `fusion="mine"` in a config.

    Args:
        config: The model's settings.
    """

    def __init_subclass__(cls, name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name is not None:
            _FUSIONS[name] = cls

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()

    def forward(self, encoded: Tensor, attended: Tensor, regions: Tensor, region_mask: Tensor) -> tuple[Tensor, Tensor]:
        """The new states, like `encoded`, and for display how open each is to the picture, [rows, length, any].

        Args:
            encoded: [rows, length, dim]: the encoder's output, in the rows that have a picture.
            attended: [rows, length, dim]: what each position sees of the picture (Eq 2).
            regions: [rows, regions, dim]: the embedded picture.
            region_mask: [rows, regions]: the regions that are present.
        """
        raise NotImplementedError


class Gate(Fusion, name="gate"):
    """Eq 3-4: each channel moves towards the picture as far as its gate is open.

    Args:
        config: The model's settings.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__(config)
        self.encoded_proj = nn.Linear(config.d_model, config.d_model, bias=False)
        self.attended_proj = nn.Linear(config.d_model, config.d_model, bias=False)

    def forward(self, encoded: Tensor, attended: Tensor, regions: Tensor, region_mask: Tensor) -> tuple[Tensor, Tensor]:
        """See `Fusion.forward`."""
        gate = torch.sigmoid(self.encoded_proj(encoded) + self.attended_proj(attended))
        return encoded + gate * (attended - encoded), gate


def build_fusion(config: VPUMMTConfig) -> Fusion:
    """The fusion that a config names. It is defined already, or an installed package offers it as an entry point.

    Args:
        config: The model's settings.
    """
    if config.fusion not in _FUSIONS:
        for entry_point in entry_points(group=ENTRY_POINTS, name=config.fusion):
            entry_point.load()
    if config.fusion not in _FUSIONS:
        choices = ", ".join(_FUSIONS)
        raise InputError(f"The fusion {config.fusion!r} is unknown. Import its class first, or choose from: {choices}.")
    return _FUSIONS[config.fusion](config)


def attend_to_picture(encoded: Tensor, regions: Tensor, region_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Eq 2: H, [batch, length, dim], and the weights behind it, [batch, length, regions].

    Args:
        encoded: [batch, length, dim].
        regions: [batch, regions, dim].
        region_mask: [batch, regions].
    """
    scores = encoded @ regions.mT * encoded.shape[-1] ** -0.5
    weights = (scores + additive_mask(region_mask[:, None, :], scores.dtype)).softmax(-1)
    return weights @ regions, weights


def alignment_loss(encoded: Tensor, attended: Tensor, mask: Tensor, temperature: float, mse_weight: float) -> Tensor:
    """Eq 5-7 for each row, [batch]. Eq 6 is a mean over channels, to keep it in scale.

    Args:
        encoded: [batch, length, dim].
        attended: Like `encoded`, from Eq 2.
        mask: [batch, length]: the positions that count.
        temperature: Divides the cosines of Eq 5.
        mse_weight: Lambda 1 of Eq 7.
    """
    cosines = (F.normalize(encoded, dim=-1) @ F.normalize(attended, dim=-1).mT).float()
    scores = cosines / temperature + additive_mask(mask[:, :, None] & mask[:, None, :], torch.float)
    contrastive = -(scores.log_softmax(2) + scores.log_softmax(1)).diagonal(dim1=1, dim2=2) / 2
    squared_error = (encoded - attended).float().square().mean(-1) / 2
    return ((contrastive + mse_weight * squared_error) * mask).sum(1) / mask.sum(1)
