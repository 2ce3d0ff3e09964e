"""From raw pictures to features, the same way for `vpummt extract` and for the processor."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from ..errors import InputError
from ..runtime.devices import choose_device, fast_dtype
from .features import FeatureSpec, Picture, join_rows
from .networks import Network, find_network
from .pictures import PictureInput, open_picture

DEFAULT_BACKBONE = "facebook/dinov2-small"

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_OPTIONS = re.compile(r"(.+):([\w=, ]+)")

Resized = dict[int, np.ndarray]  # one picture's [size, size, 3] bytes, at each size that a backbone takes


def feature_specs(backbones: Sequence[str | Path] = (DEFAULT_BACKBONE,)) -> list[FeatureSpec]:
    """The rows that these backbones give. Each is a Hub id or a folder, with any options after a colon.

    `global`, `grid=SIDE` and `region=COUNT` choose the rows, and `size=PIXELS` the resolution:
    `microsoft/resnet-50:grid=7` is the paper's 49 x 2048 grid.
    """
    backbones = [backbones] if isinstance(backbones, str) else backbones
    return [spec for backbone in backbones for spec in _specs_of(str(backbone))]


class PictureEncoder:
    """Computes the rows that `specs` describe. The backbones load when the first picture arrives."""

    def __init__(self, specs: Sequence[FeatureSpec], device: torch.device | str | None = None) -> None:
        self.specs = list(specs)
        self.device = choose_device(device)
        self.dtype = fast_dtype(self.device)
        self.batch_size = 8 if self.device.type == "cpu" else 64

    def __call__(self, images: Sequence[PictureInput]) -> list[Picture]:
        batches = (images[start : start + self.batch_size] for start in range(0, len(images), self.batch_size))
        return [picture for batch in batches for picture in self.encode([self.resize(image) for image in batch])]

    def resize(self, image: PictureInput) -> Resized:
        """The whole picture is squeezed into a square. A crop would make the boxes untrue."""
        if not self.specs or not all(spec.backbone for spec in self.specs):
            raise InputError("no backbone is recorded that could read raw pictures; pass features made as in training")
        image = open_picture(image)
        sizes = {spec.preprocessing["size"] for spec in self.specs}
        return {size: np.asarray(image.resize((size, size), Image.Resampling.BICUBIC)) for size in sizes}

    @torch.no_grad()
    def encode(self, batch: Sequence[Resized]) -> list[Picture]:
        rows = []
        for (name, preprocessing), specs in groupby(self.specs, lambda spec: (spec.backbone, spec.preprocessing)):
            network, model = self._backbones[name]
            with torch.autocast(self.device.type, enabled=False):  # A caller's autocast must not change features.
                rows += network.rows(model, self._pixels(batch, preprocessing), list(specs))
        pictures = map(join_rows, zip(*rows, strict=True))
        return [picture._replace(features=picture.features.half().float()) for picture in pictures]  # as if stored

    def _pixels(self, batch: Sequence[Resized], preprocessing: dict[str, Any]) -> torch.Tensor:
        pixels = torch.from_numpy(np.stack([resized[preprocessing["size"]] for resized in batch])).to(self.device)
        mean, std = (torch.tensor(preprocessing[key], device=self.device) for key in ("mean", "std"))
        return ((pixels / 255 - mean) / std).to(self.dtype).permute(0, 3, 1, 2)

    @cached_property
    def _backbones(self) -> dict[str | None, tuple[Network, torch.nn.Module]]:
        networks = map(find_network, {str(spec.backbone) for spec in self.specs})
        return {network.name: (network, network.load(self.dtype).to(self.device)) for network in networks}


def _specs_of(backbone: str) -> list[FeatureSpec]:
    with_options = None if Path(backbone).is_dir() else _OPTIONS.fullmatch(backbone)
    name, options = with_options.groups() if with_options else (backbone, "")
    network = find_network(str(Path(name).resolve()) if Path(name).is_dir() else name)
    settings = _parse_options(backbone, options, network.defaults | {"size": network.size})
    size = settings.pop("size", network.size)
    preprocessing = {"size": size, **_normalisation(network.name)}
    specs = []
    for kind, default in network.defaults.items():
        if settings and kind not in settings:
            continue
        most = network.most(kind, size)
        setting = settings.get(kind, min(default, most))
        if not 1 <= setting <= most:
            raise InputError(f"{backbone}: at size={size}, {kind} can be at most {most}; change one of them")
        count = setting**2 if kind == "grid" else setting
        specs.append(FeatureSpec(kind, count, network.dim, network.name, preprocessing, network.num_labels))
    return specs


def _parse_options(backbone: str, options: str, defaults: dict[str, int]) -> dict[str, int]:
    settings = {}
    for option in options.replace(",", " ").split():
        key, _, value = option.partition("=")
        if key not in defaults or not re.fullmatch(r"([1-9]\d*)?", value):
            choices = ", ".join(f"{key}={value}" for key, value in defaults.items())
            raise InputError(f"{backbone}: cannot use the option {option}; this backbone takes ones like {choices}")
        settings[key] = int(value or defaults[key])
    return settings


def _normalisation(name: str) -> dict[str, list[float]]:
    settings = _IMAGENET
    if not Path(name).is_dir() or any(Path(name).glob("*processor_config.json")):
        settings = settings | transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
    return {"mean": settings["image_mean"], "std": settings["image_std"]}
