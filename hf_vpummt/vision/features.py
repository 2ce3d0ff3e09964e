"""What a picture is to the model: rows of features, and a record of where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn.functional import pad

from ..errors import InputError


@dataclass(frozen=True)
class FeatureSpec:
    """One kind of feature. A store and a model each record a list of these, in the order of the rows.

    Args:
        kind: "region", "grid" or "global".
        count: The rows of this kind in each picture.
        dim: Their width.
        backbone: A Hub id or a folder. None for imported features, which cannot be computed from a raw picture.
        preprocessing: The `size` that a picture is resized to, and the `mean` and `std` of each channel.
        num_labels: The detector's classes.
        revision: The commit of a Hub backbone, or a digest of a local one's weights. None matches any.
    """

    kind: str
    count: int
    dim: int
    backbone: str | None = None
    preprocessing: dict[str, Any] = field(default_factory=dict)
    num_labels: int = 0
    revision: str | None = None


Specs = Sequence[FeatureSpec | dict[str, Any]]  # A config holds them as dictionaries.


class Picture(NamedTuple):
    """The rows of every spec, one after another. Narrower features are padded with zeros to the widest.

    Args:
        features: [regions, dim]. A row of zeros is absent.
        boxes: [regions, 4]: left, top, right and bottom, from 0 to 1.
        labels: [regions]: the detector's class, or -100.
        scores: [regions]: the detector's confidence, or 1.
    """

    features: torch.Tensor
    boxes: torch.Tensor
    labels: torch.Tensor
    scores: torch.Tensor


class _TracedPicture(Picture):
    """Still unpacks as four tensors, but remembers how they were made."""

    specs: Specs | None = None
    source: str | Path = ""


def with_origin(picture: Picture, specs: Specs, source: str | Path) -> Picture:
    """The same picture, marked so that `check_picture` can refuse it to a model that expects other features.

    Args:
        picture: Its rows.
        specs: How they were made.
        source: Where they are from, for the message.
    """
    traced = _TracedPicture(*picture)
    traced.specs = specs
    traced.source = source
    return traced


def check_picture(expected: Specs, picture: Picture) -> None:
    """Refuse a picture whose store or encoder made its features in another way. One built by hand passes.

    Args:
        expected: The model's specs.
        picture: The picture that it is given.
    """
    if isinstance(picture, _TracedPicture) and picture.specs is not None:
        check_specs(expected, picture.specs, picture.source)


def check_specs(expected: Specs, found: Specs, source: str | Path = "the feature store") -> None:
    """Refuse features that were made in another way.

    Args:
        expected: The specs that are needed.
        found: Those of the features at hand.
        source: Where these are from, for the message.
    """
    wanted, held = _as_specs(expected), _as_specs(found)
    if len(wanted) == len(held) and all(map(_match, wanted, held)):
        return
    for describe in (_rows_text, _preprocessing_text, _revision_text):  # The first that shows the difference.
        wanted_text, held_text = (" + ".join(map(describe, specs)) or "nothing" for specs in (wanted, held))
        if wanted_text != held_text:
            break
    raise InputError(
        f"{source} holds {held_text}, but {wanted_text} is needed; extract to a new folder with a matching --backbone"
    )


def _as_specs(specs: Specs) -> list[FeatureSpec]:
    return [FeatureSpec(**spec) if isinstance(spec, dict) else spec for spec in specs]


def _match(first: FeatureSpec, second: FeatureSpec) -> bool:
    if first.revision and second.revision:
        return first == second
    return replace(first, revision=second.revision) == second


def _rows_text(spec: FeatureSpec) -> str:
    return f"{spec.count} x {spec.dim} {spec.kind} features ({spec.backbone or 'imported'})"


def _preprocessing_text(spec: FeatureSpec) -> str:
    settings = dict(sorted(spec.preprocessing.items()), labels=spec.num_labels)
    return f"{spec.kind} features with the preprocessing {settings}"


def _revision_text(spec: FeatureSpec) -> str:
    return f"{spec.kind} features of {spec.backbone}@{spec.revision}"


def stack_pictures(pictures: Sequence[Picture | None]) -> Picture | None:
    """Add a batch dimension, with zeros for rows that have no picture. None if no row has one.

    Args:
        pictures: One for each row of a batch, or None.
    """
    first = next((picture for picture in pictures if picture is not None), None)
    if first is None:
        return None
    absent = Picture(*map(torch.zeros_like, first))._replace(labels=torch.full_like(first.labels, -100))
    filled = [picture or absent for picture in pictures]
    return Picture(*map(torch.stack, zip(*filled, strict=True)))


def present_regions(features: torch.Tensor) -> torch.Tensor:
    """Which rows are not all zeros. On a CPU, `any` is far slower.

    Args:
        features: [..., regions, dim].
    """
    return features.abs().amax(-1).bool()


def plain_rows(features: torch.Tensor, boxes: torch.Tensor) -> Picture:
    """Rows that no detector has labelled.

    Args:
        features: [regions, dim].
        boxes: [regions, 4].
    """
    return Picture(features, boxes, torch.full((len(features),), -100), torch.ones(len(features)))


def grid_boxes(side: int) -> torch.Tensor:
    """The cells of a square grid, row by row. A side of 1 is the whole picture.

    Args:
        side: The cells along one edge.
    """
    top_left = torch.cartesian_prod(torch.arange(side), torch.arange(side)).flip(1)
    return torch.cat([top_left, top_left + 1], dim=1) / side


def join_rows(parts: Sequence[Picture]) -> Picture:
    """One picture from its rows of each spec.

    Args:
        parts: The rows of each spec, in order.
    """
    dim = max(part.features.shape[1] for part in parts)
    padded = (part._replace(features=pad(part.features, (0, dim - part.features.shape[1]))) for part in parts)
    return Picture(*map(torch.cat, zip(*padded, strict=True)))
