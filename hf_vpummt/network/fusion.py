"""How a picture joins a sentence: its embedding, the attention gate (Eq 2-4) and the alignment loss (Eq 5-7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from .layers import additive_mask


class PictureEmbedding(nn.Module):
    """Z: each region's projected feature plus its projected box. Each kind of feature has its own projection."""

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.specs = config.feature_specs
        self.projections = nn.ModuleList(nn.Linear(spec.dim, config.d_model) for spec in self.specs)
        self.box_projection = nn.Linear(4, config.d_model, bias=False)
        self.norm = nn.LayerNorm(config.d_model)

    def split_kinds(self, features: Tensor) -> list[Tensor]:
        counts, width = [spec.count for spec in self.specs], max(spec.dim for spec in self.specs)
        if len(counts) == 1 and features.ndim == 3:
            counts = [features.shape[1]]  # A single kind may bring any number of regions.
        if features.shape[1:] != (sum(counts), width):
            shape = list(features.shape)
            raise InputError(f"pixel_features has shape {shape}, but this model takes [batch, {sum(counts)}, {width}].")
        return [part[..., : spec.dim] for part, spec in zip(features.split(counts, dim=1), self.specs, strict=True)]

    def forward(self, features: Tensor, boxes: Tensor | None) -> Tensor:
        dtype = self.norm.weight.dtype
        kinds = zip(self.projections, self.split_kinds(features.to(dtype)), strict=True)
        # Backbones differ widely in scale, so each row is brought to unit variance first.
        regions = torch.cat([project(F.rms_norm(part, part.shape[-1:], eps=1e-6)) for project, part in kinds], dim=1)
        if boxes is not None:
            regions = regions + self.box_projection(boxes.to(dtype))
        return self.norm(regions)


def attend_to_picture(encoded: Tensor, regions: Tensor, region_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Eq 2: H, [batch, length, dim], and the weights behind it, [batch, length, regions]."""
    scores = encoded @ regions.mT * encoded.shape[-1] ** -0.5
    weights = (scores + additive_mask(region_mask[:, None, :], scores.dtype)).softmax(-1)
    return weights @ regions, weights


class Gate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoded_proj = nn.Linear(width, width, bias=False)
        self.attended_proj = nn.Linear(width, width, bias=False)

    def forward(self, encoded: Tensor, attended: Tensor) -> tuple[Tensor, Tensor]:
        """Eq 3-4: the fused states and the gate."""
        gate = torch.sigmoid(self.encoded_proj(encoded) + self.attended_proj(attended))
        return encoded + gate * (attended - encoded), gate


def alignment_loss(encoded: Tensor, attended: Tensor, mask: Tensor, temperature: float, mse_weight: float) -> Tensor:
    """Eq 5-7 for each row, over its real positions. Eq 6 is a mean over channels, to keep it in scale."""
    cosines = (F.normalize(encoded, dim=-1) @ F.normalize(attended, dim=-1).mT).float()
    scores = cosines / temperature + additive_mask(mask[:, :, None] & mask[:, None, :], torch.float)
    contrastive = -(scores.log_softmax(2) + scores.log_softmax(1)).diagonal(dim1=1, dim2=2) / 2
    squared_error = (encoded - attended).float().square().mean(-1) / 2
    return ((contrastive + mse_weight * squared_error) * mask).sum(1) / mask.sum(1)
