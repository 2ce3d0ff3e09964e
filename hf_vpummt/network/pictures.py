"""From a picture's features and boxes to states of the model's width."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..vision.features import FeatureSpec, grid_boxes

NEEDS_BOXES = "This model learned from regions with their boxes. Pass pixel_boxes, [batch, regions, 4], as well."


class PictureEmbedding(nn.Module):
    """Z: each region's projected feature plus its projected box. Each kind of feature has its own projection.

    Args:
        config: The model's settings.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.config = config
        self.specs = config.feature_specs
        self.projections = nn.ModuleList(nn.Linear(spec.dim, config.d_model) for spec in self.specs)
        self.box_projection = nn.Linear(4, config.d_model, bias=False)
        self.norm = nn.LayerNorm(config.d_model)

    def forward(self, features: Tensor, boxes: Tensor | None) -> Tensor:
        """[batch, regions, d_model].

        Args:
            features: [batch, regions, dim].
            boxes: [batch, regions, 4]. By default, those that the kinds of feature fix.
        """
        dtype = self.norm.weight.dtype
        kinds = features.to(dtype).split(region_counts(self.specs, features.shape[1]), dim=1)
        projected = []
        for spec, projection, rows in zip(self.specs, self.projections, kinds, strict=True):
            # Backbones differ widely in scale, so each row is brought to unit variance first.
            projected.append(projection(F.rms_norm(rows[..., : spec.dim], [spec.dim], eps=1e-6)))
        regions = torch.cat(projected, dim=1)
        if boxes is None:
            boxes = fixed_boxes(self.specs, features.shape[1])
        if boxes is not None:
            regions = regions + self.box_projection(boxes.to(features.device, dtype))
        elif self.config.training_summary:  # `VPUMMTTrainer` always passes boxes.
            raise InputError(NEEDS_BOXES)
        return self.norm(regions)


def check_shapes(specs: Sequence[FeatureSpec], features: Tensor, boxes: Tensor | None, batch: int) -> None:
    """Refuse inputs that do not fit the model.

    Args:
        specs: The kinds of feature.
        features: `pixel_features`.
        boxes: `pixel_boxes`.
        batch: The number of sentences.
    """
    shape = list(features.shape)
    regions = sum(region_counts(specs, shape[1] if len(shape) == 3 else specs[0].count))
    width = max(spec.dim for spec in specs)
    if shape[1:] != [regions, width]:
        raise InputError(f"pixel_features has shape {shape}, but this model takes [batch, {regions}, {width}].")
    if shape[0] != batch:
        raise InputError(f"There are {batch} sentences but {shape[0]} pictures.")
    if boxes is not None and list(boxes.shape) != [batch, regions, 4]:
        raise InputError(f"pixel_boxes has shape {list(boxes.shape)}, but must be [{batch}, {regions}, 4].")


def fixed_boxes(specs: Sequence[FeatureSpec], regions: int) -> Tensor | None:
    """The boxes, [regions, 4], that every picture has in a feature store of these kinds. None if they vary.

    Args:
        specs: The kinds of feature.
        regions: The number of rows that a picture has.

    Raises:
        InputError: They vary, and come from a backbone, so that the model has always had them.
    """
    boxes = []
    for spec, count in zip(specs, region_counts(specs, regions), strict=True):
        side = math.isqrt(count)
        is_imported_array = spec.kind == "region" and spec.backbone is None and not spec.num_labels
        if spec.kind == "grid" and side**2 == count:
            boxes.append(grid_boxes(side))
        elif spec.kind == "global" or is_imported_array:
            boxes.append(grid_boxes(1).expand(count, 4))
        elif spec.backbone is not None:
            raise InputError(NEEDS_BOXES)
        else:
            return None
    return torch.cat(boxes)


def region_counts(specs: Sequence[FeatureSpec], regions: int) -> list[int]:
    """How many rows each kind has. A single kind may bring any number.

    Args:
        specs: The kinds of feature.
        regions: The number of rows that a picture has.
    """
    return [regions] if len(specs) == 1 else [spec.count for spec in specs]
