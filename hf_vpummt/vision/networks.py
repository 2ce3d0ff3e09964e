"""The kinds of vision network that can be a backbone: how each loads, and where its outputs lie."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.functional import adaptive_avg_pool2d

from ..errors import InputError
from .bundles import BUNDLES, UNPUBLISHED, bundle_name, check_local_weights
from .downloads import download_weights, loading, pinned_commit
from .features import FeatureSpec, Picture, grid_boxes, plain_rows


class Network:
    """A backbone that gives one vector for the picture and a map of its parts. Weights load on first use.

    Args:
        name: A Hub id or a folder.
        config: Its Transformers config.
        revision: The commit of a Hub id.
    """

    defaults = {"global": 1, "grid": 3}  # the kinds of row that it offers, and their settings
    loader = "AutoModel"
    call_options: dict[str, Any] = {}
    num_labels = 0

    def __init__(self, name: str, config: Any, revision: str | None = None) -> None:
        self.name = name
        self.config = config
        self.revision = revision

    @property
    def size(self) -> int:
        """The side, in pixels, that pictures are resized to by default."""
        return 224

    @property
    def dim(self) -> int:
        """The width of a row."""
        return self.config.hidden_size

    def most(self, kind: str, size: int) -> int:
        """The highest setting for a kind of row.

        Args:
            kind: "global", "grid" or "region".
            size: The side of the picture, in pixels.
        """
        return size // self.stride if kind == "grid" else 1

    @property
    def stride(self) -> int:
        """The pixels along the side of one cell of the map."""
        return self.config.patch_size

    def image_settings(self) -> dict[str, Any]:
        """Those of the backbone's own image processor. A folder need not have one."""
        if Path(self.name).is_dir() and not any(Path(self.name).glob("*processor_config.json")):
            return {}
        with loading(self.name):
            return transformers.ImageProcessingMixin.get_image_processor_dict(self.name, revision=self.revision)[0]

    def load(self, dtype: torch.dtype, **options: Any) -> torch.nn.Module:
        """The network with its weights, on the CPU.

        Args:
            dtype: That of the weights.
            options: For `from_pretrained`.
        """
        with loading(self.name):
            if self.revision:
                download_weights(self.name, self.revision)
            model, report = getattr(transformers, self.loader).from_pretrained(
                self.name, config=self.config, revision=self.revision, dtype=dtype, output_loading_info=True, **options
            )
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"{self.name}: has no weights for {missing[0]} and would be random; use another backbone")
        return model.eval()

    def rows(self, model: torch.nn.Module, pixels: torch.Tensor, specs: list[FeatureSpec]) -> list[list[Picture]]:
        """For each spec, the rows of each picture.

        Args:
            model: What `load` gave.
            pixels: [batch, 3, size, size], normalised.
            specs: The rows wanted.
        """
        whole, parts = self._outputs(model, pixels)
        rows = []
        for spec in specs:
            side = round(spec.count**0.5)
            features = whole[:, None] if spec.kind == "global" else _pooled(parts, side)
            boxes = grid_boxes(side)
            rows.append([plain_rows(picture, boxes) for picture in features.float().cpu()])
        return rows

    def _outputs(self, model: torch.nn.Module, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """[batch, dim] and [batch, dim, height, width]."""
        tokens = model(pixels, **self.call_options).last_hidden_state
        return tokens[:, 0], self._patch_map(tokens, pixels)

    def _patch_map(self, tokens: torch.Tensor, pixels: torch.Tensor) -> torch.Tensor:
        side = pixels.shape[-1] // self.stride
        return tokens[:, -side * side :].mT.unflatten(2, (side, side))


class ViT(Network):
    """The class token and the patches. Takes the arguments of `Network`."""

    call_options = {"interpolate_pos_encoding": True}

    @property
    def size(self) -> int:
        return self.config.image_size

    def load(self, dtype: torch.dtype, **options: Any) -> torch.nn.Module:
        return super().load(dtype, add_pooling_layer=False)  # Checkpoints have no pooler.


class SigLIP(Network):
    """The vision tower's pooled output and its patches. Takes the arguments of `Network`."""

    def __init__(self, name: str, config: Any, revision: str | None = None) -> None:
        super().__init__(name, getattr(config, "vision_config", config), revision)

    @property
    def size(self) -> int:
        return self.config.image_size

    def _outputs(self, model: torch.nn.Module, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = model(pixels, interpolate_pos_encoding=True)
        return output.pooler_output, self._patch_map(output.last_hidden_state, pixels)


class ResNet(Network):
    """The last stage's map and its mean. Takes the arguments of `Network`."""

    @property
    def dim(self) -> int:
        return self.config.hidden_sizes[-1]

    @property
    def stride(self) -> int:
        return 2 ** (len(self.config.depths) + 1 + self.config.downsample_in_first_stage)

    def _outputs(self, model: torch.nn.Module, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = model(pixels)
        return output.pooler_output.flatten(1), output.last_hidden_state


class Detr(Network):
    """A detector: its most confident queries are the regions. Takes the arguments of `Network`."""

    defaults = {"region": 36}
    loader = "AutoModelForObjectDetection"

    def __init__(self, name: str, config: Any, revision: str | None = None) -> None:
        super().__init__(name, config, revision)
        self.num_labels = config.num_labels
        # timm needs torchvision, so transformers' own ResNet stands in for it.
        self._from_timm = config.backbone_config.model_type == "timm_backbone"
        if self._from_timm:
            depths = _TIMM_DEPTHS.get(config.backbone_config.backbone)
            if depths is None or config.dilation:
                raise InputError(f"{name}: only DETR on a plain ResNet-50 or ResNet-101 is supported")
            config.backbone_config = transformers.ResNetConfig(depths=depths, out_features=["stage4"])

    @property
    def size(self) -> int:
        return 480

    def most(self, kind: str, size: int) -> int:
        return self.config.num_queries

    def load(self, dtype: torch.dtype, **options: Any) -> torch.nn.Module:
        return super().load(dtype, key_mapping=_TIMM_KEYS if self._from_timm else None)

    def rows(self, model: torch.nn.Module, pixels: torch.Tensor, specs: list[FeatureSpec]) -> list[list[Picture]]:
        output = model(pixels)
        scores, labels = output.logits.float().softmax(-1)[..., :-1].max(-1)  # The last class is "no object".
        centres, sides = output.pred_boxes.float().chunk(2, dim=-1)
        boxes = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1).clamp(0, 1)
        ranking = scores.argsort(descending=True, stable=True)
        pictures = torch.arange(len(pixels), device=ranking.device)[:, None]
        ranked = [field[pictures, ranking].cpu() for field in (output.last_hidden_state.float(), boxes, labels, scores)]
        return [list(map(Picture, *(field[:, : spec.count] for field in ranked))) for spec in specs]


def _pooled(parts: torch.Tensor, side: int) -> torch.Tensor:
    """[batch, side * side, dim]. On the CPU, since Apple's GPUs pool only by whole factors."""
    return adaptive_avg_pool2d(parts.cpu().float(), side).flatten(2).mT


def _timm_keys() -> dict[str, str]:
    keys = {r"\.model\.conv1\.": ".model.embedder.embedder.convolution."}
    keys[r"\.model\.bn1\."] = ".model.embedder.embedder.normalization."
    keys |= {rf"\.layer{stage + 1}\.": f".encoder.stages.{stage}.layers." for stage in range(4)}
    keys |= {rf"\.conv{layer + 1}\.": f".layer.{layer}.convolution." for layer in range(3)}
    keys |= {rf"\.bn{layer + 1}\.": f".layer.{layer}.normalization." for layer in range(3)}
    return keys | {r"\.downsample\.0\.": ".shortcut.convolution.", r"\.downsample\.1\.": ".shortcut.normalization."}


_TIMM_KEYS = _timm_keys()
_TIMM_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
_NETWORKS: dict[str, type[Network]] = {
    "dinov2": Network,
    "dinov2_with_registers": Network,
    "vit": ViT,
    "siglip": SigLIP,
    "siglip_vision_model": SigLIP,
    "resnet": ResNet,
    "detr": Detr,
}


def find_network(name: str, revision: str | None = None, bundles: Path | None = None) -> Network:
    """A backbone, of which only the config is read.

    Args:
        name: A Hub id or a folder.
        revision: A branch, tag or commit on the Hub. By default, the main branch. A folder's `weights_digest`.
        bundles: A model's folder of backbones, which is looked in first.
    """
    if bundles and (bundles / bundle_name(name, revision)).is_dir():
        name = str(bundles / bundle_name(name, revision))
    elif name.startswith(UNPUBLISHED):
        raise InputError(
            f"{name}: this backbone is only in the {BUNDLES} folder of the exported model; "
            "load the processor from a whole copy of that model"
        )
    else:
        check_local_weights(name, revision)
    with loading(name):
        commit = None if Path(name).is_dir() else pinned_commit(name, revision)
        config = transformers.AutoConfig.from_pretrained(name, revision=commit, trust_remote_code=False)
    if config.model_type not in _NETWORKS:
        raise InputError(f"{name}: a {config.model_type} model cannot be a backbone; use one of {', '.join(_NETWORKS)}")
    return _NETWORKS[config.model_type](name, config, commit)
