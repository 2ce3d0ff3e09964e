"""From raw pictures to features, the same way for `vpummt extract` and for the processor."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..errors import InputError
from ..runtime.devices import choose_device, fast_dtype
from .bundles import weights_digest
from .features import FeatureSpec, Picture, join_rows, with_origin
from .networks import Network, find_network
from .pictures import PictureInput, open_picture

DEFAULT_BACKBONE = "facebook/dinov2-small"

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_OPTIONS = re.compile(r"(.+):([\w=, ]+)")
_OVERSAMPLING = 4  # A large picture keeps this many pixels for each one that the backbone sees, along each side.
_PASS = attrgetter("backbone", "revision", "preprocessing")  # Specs that agree in these share a forward pass.

Resized = dict[int, np.ndarray]  # one picture's [size, size, 3] bytes, at each size that a backbone takes


def feature_specs(backbones: Sequence[str | Path] = (DEFAULT_BACKBONE,)) -> list[FeatureSpec]:
    """The rows that these backbones give. One on the Hub is pinned to the commit that it is at now.

    Args:
        backbones: Each is a folder or a Hub `ID[@REVISION]`, with any options after a colon. `global`, `grid=SIDE`
            and `region=COUNT` choose the rows, and `size=PIXELS` the resolution: `microsoft/resnet-50:grid=7` is the
            paper's 49 x 2048 grid.
    """
    backbones = [backbones] if isinstance(backbones, str) else backbones
    return [spec for backbone in backbones for spec in _specs_of(str(backbone))]


class PictureEncoder:
    """Computes features. The backbones load when the first picture arrives.

    Args:
        specs: The rows to compute.
        device: Where the backbones run. By default, the accelerator if there is one.
        bundles: A model's folder of backbones, which is looked in first.
    """

    def __init__(
        self, specs: Sequence[FeatureSpec], device: torch.device | str | None = None, bundles: Path | None = None
    ) -> None:
        self.specs = list(specs)
        self.bundles = bundles
        self.device = choose_device(device)
        self.dtype = fast_dtype(self.device)
        self.batch_size = 8 if self.device.type == "cpu" else 64
        self._backbones: dict[tuple[str | None, str | None], tuple[Network, torch.nn.Module]] = {}

    def __call__(self, images: Sequence[PictureInput]) -> list[Picture]:
        """The features of each picture, on the CPU.

        Args:
            images: Paths, PIL images or arrays.
        """
        pictures = []
        for start in range(0, len(images), self.batch_size):
            pictures += self.encode([self.resize(image) for image in images[start : start + self.batch_size]])
        return pictures

    def load(self) -> None:
        """Load the backbones now. After this, several threads may `encode` at once."""
        self._check_backbones()
        for spec in self.specs:
            if (spec.backbone, spec.revision) not in self._backbones:
                network = find_network(str(spec.backbone), spec.revision, self.bundles)
                self._backbones[spec.backbone, spec.revision] = network, network.load(self.dtype).to(self.device)

    def resize(self, image: PictureInput) -> Resized:
        """The whole picture, squeezed into a square. A crop would make the boxes untrue.

        Args:
            image: A path, a PIL image or an array.
        """
        self._check_backbones()
        sizes = {spec.preprocessing["size"] for spec in self.specs}
        image = open_picture(image, least_side=_OVERSAMPLING * max(sizes))
        return {size: np.asarray(image.resize((size, size), Image.Resampling.BICUBIC)) for size in sizes}

    @torch.no_grad()
    def encode(self, batch: Sequence[Resized]) -> list[Picture]:
        """The features of one batch, rounded as a store would round them.

        Args:
            batch: What `resize` gave for each picture.
        """
        self.load()
        rows = []
        for (name, revision, preprocessing), specs in groupby(self.specs, _PASS):
            network, model = self._backbones[name, revision]
            with torch.autocast(self.device.type, enabled=False):  # A caller's autocast must not change features.
                rows += network.rows(model, self._pixels(batch, preprocessing), list(specs))
        pictures = map(join_rows, zip(*rows, strict=True))
        rounded = (picture._replace(features=picture.features.half().float()) for picture in pictures)
        return [with_origin(picture, self.specs, "the picture") for picture in rounded]

    def _check_backbones(self) -> None:
        if not self.specs or not all(spec.backbone for spec in self.specs):
            raise InputError("no backbone is recorded that could read raw pictures; pass features made as in training")

    def _pixels(self, batch: Sequence[Resized], preprocessing: dict[str, Any]) -> torch.Tensor:
        pixels = torch.from_numpy(np.stack([resized[preprocessing["size"]] for resized in batch])).to(self.device)
        mean, std = (torch.tensor(preprocessing[key], device=self.device) for key in ("mean", "std"))
        return ((pixels / 255 - mean) / std).to(self.dtype).permute(0, 3, 1, 2)


def _specs_of(backbone: str) -> list[FeatureSpec]:
    with_options = None if Path(backbone).is_dir() else _OPTIONS.fullmatch(backbone)
    name, options = with_options.groups() if with_options else (backbone, "")
    if Path(name).is_dir():
        network = find_network(str(Path(name).resolve()))
    else:
        name, _, wanted = name.partition("@")
        network = find_network(name, wanted or None)
    revision = network.revision or weights_digest(Path(network.name))
    settings = _parse_options(backbone, options, network.defaults | {"size": network.size})
    size = settings.pop("size", network.size)
    preprocessing = {"size": size, **_normalisation(network)}
    specs = []
    for kind, default in network.defaults.items():
        if settings and kind not in settings:
            continue
        most = network.most(kind, size)
        setting = settings.get(kind, min(default, most))
        if not 1 <= setting <= most:
            raise InputError(f"{backbone}: at size={size}, {kind} can be at most {most}; change one of them")
        count = setting**2 if kind == "grid" else setting
        specs.append(FeatureSpec(kind, count, network.dim, network.name, preprocessing, network.num_labels, revision))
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


def _normalisation(network: Network) -> dict[str, list[float]]:
    settings = _IMAGENET | network.image_settings()
    return {"mean": settings["image_mean"], "std": settings["image_std"]}
