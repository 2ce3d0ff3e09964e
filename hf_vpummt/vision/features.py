"""What a picture is to the model: rows of features, and a record of where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.nn.functional import pad


@dataclass(frozen=True)
class FeatureSpec:
    """One kind of feature. A store and a model each record a list of these, in the order of the rows."""

    kind: str  # "region", "grid" or "global"
    count: int
    dim: int
    backbone: str | None = None  # None for imported features, which cannot be computed from a raw picture
    preprocessing: dict[str, Any] = field(default_factory=dict)
    num_labels: int = 0  # the detector's classes


class Picture(NamedTuple):
    """The rows of every spec, one after another. Narrower features are padded with zeros to the widest."""

    features: torch.Tensor  # [regions, dim]; a row of zeros is absent
    boxes: torch.Tensor  # [regions, 4]: left, top, right and bottom, from 0 to 1
    labels: torch.Tensor  # [regions]: the detector's class, or -100
    scores: torch.Tensor  # [regions]: the detector's confidence, or 1


def stack_pictures(pictures: Sequence[Picture | None]) -> Picture | None:
    """Add a batch dimension, with zeros for rows that have no picture. None if no row has one."""
    first = next((picture for picture in pictures if picture is not None), None)
    if first is None:
        return None
    absent = Picture(*map(torch.zeros_like, first))._replace(labels=torch.full_like(first.labels, -100))
    return Picture(*map(torch.stack, zip(*(picture or absent for picture in pictures), strict=True)))


def present_regions(features: torch.Tensor) -> torch.Tensor:
    """Which rows are not all zeros. On a CPU, `any` is far slower."""
    return features.abs().amax(-1).bool()


def plain_rows(features: torch.Tensor, boxes: torch.Tensor) -> Picture:
    """Rows that no detector has labelled."""
    return Picture(features, boxes, torch.full((len(features),), -100), torch.ones(len(features)))


def grid_boxes(side: int) -> torch.Tensor:
    """The cells of a square grid, row by row. A side of 1 is the whole picture."""
    top_left = torch.cartesian_prod(torch.arange(side), torch.arange(side)).flip(1)
    return torch.cat([top_left, top_left + 1], dim=1) / side


def join_rows(parts: Sequence[Picture]) -> Picture:
    """One picture from its rows of each spec."""
    dim = max(part.features.shape[1] for part in parts)
    padded = (part._replace(features=pad(part.features, (0, dim - part.features.shape[1]))) for part in parts)
    return Picture(*map(torch.cat, zip(*padded, strict=True)))
