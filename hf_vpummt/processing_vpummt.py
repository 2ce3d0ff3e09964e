"""Raw text and raw pictures in, model inputs out."""

import copy
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoProcessor, BatchFeature, ProcessorMixin

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .errors import InputError
from .network.pictures import fixed_boxes
from .runtime.saved_files import NamesDamagedFiles
from .text.directions import Codes
from .text.token_ids import IGNORED
from .tokenization_vpummt import VPUMMTTokenizer
from .vision.bundles import BUNDLES
from .vision.features import FeatureSpec, Picture, check_picture, stack_pictures

PICTURE_INPUTS = ("pixel_features", "pixel_boxes", "pixel_mask")


class VPUMMTProcessor(FromInstalledPackage, NamesDamagedFiles, ProcessorMixin):
    """The tokenizer, with the model's languages and the record of how its picture features are made.

    Args:
        tokenizer: The model's.
        languages: The codes of `config.languages`.
        picture_features: The specs of `config.picture_features`. With none, pictures are passed over.
    """

    tokenizer: VPUMMTTokenizer
    padding_side = "right"  # `DataCollatorForSeq2Seq` asks where to pad labels. Sources follow the tokenizer.
    bundles: Path | None = None  # the backbones in the folder that it was loaded from, if that has any
    _device: torch.device | None = None

    def __init__(
        self,
        tokenizer: VPUMMTTokenizer,
        languages: Sequence[str] = ("en", "ug"),
        picture_features: Sequence[FeatureSpec | dict[str, Any]] = (),
    ) -> None:
        super().__init__(tokenizer)
        self.auto_map = {"AutoProcessor": f"{MODULE}.VPUMMTProcessor"}
        self.languages = list(languages)
        tokenizer.languages = list(languages)
        self.picture_features = [spec if isinstance(spec, dict) else asdict(spec) for spec in picture_features]

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: Any, **kwargs: Any) -> Self:
        """Load as Transformers does. Backbones that were exported with the model are used in place of the Hub's.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            args: The library's further arguments, in its order.
            kwargs: Its options.
        """
        processor = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        bundles = Path(pretrained_model_name_or_path, kwargs.get("subfolder") or "", BUNDLES)
        if bundles.is_dir():
            processor.bundles = bundles.resolve()
        return processor

    def __call__(
        self,
        text: str | Sequence[str],
        images: Any = ...,
        src_lang: Codes = None,
        tgt_lang: Codes = None,
        pixel_features: Any = None,
        pixel_boxes: Any = None,
        text_target: str | Sequence[str] | None = None,
        return_tensors: str | None = "pt",
        padding: bool | str = True,
        **tokenizer_kwargs: Any,
    ) -> BatchFeature:
        """The inputs of the model's `forward` and `generate`.

        Args:
            text: A sentence, or several.
            images: For each sentence a path, a PIL image, an array, a `Picture` from a feature store, or None.
            src_lang: A language code, or one for each sentence. With no language named, here or on the tokenizer,
                the model goes by the text.
            tgt_lang: Like `src_lang`. A side that is not named is the other language.
            pixel_features: In place of `images`: [batch, regions, dim], or a list of [regions, dim] and None.
            pixel_boxes: Their boxes, [batch, regions, 4]. Grid and global features need none.
            text_target: Translations, returned as `labels`.
            return_tensors: "pt", "np", or None for the rows of a data set. Those must all have the same columns,
                so if `images` is passed at all, a row without a picture gets zeros.
            padding: As the tokenizer takes it.
            tokenizer_kwargs: Its other options, such as `glossary`.
        """
        texts = _as_list(text)
        if not texts:
            raise InputError("There is no sentence to process.")
        tokenizer_kwargs |= {"padding": padding, "src_lang": src_lang, "tgt_lang": tgt_lang}
        inputs = dict(self.tokenizer(texts, **tokenizer_kwargs))
        if text_target is not None:
            _check_count(_as_list(text_target), len(texts), "translations")
            inputs["labels"] = self._labels(_as_list(text_target), **tokenizer_kwargs)

        if pixel_features is not None:
            if images is not None and images is not ...:
                raise InputError("Pass images or pixel_features, not both.")
            inputs |= self._from_features(pixel_features, pixel_boxes, len(texts))
        elif images is not ...:
            inputs |= self._from_images(images, len(texts), keep_columns=return_tensors is None)
        if isinstance(text, str) and return_tensors is None:  # one row, as from a tokenizer
            return BatchFeature({name: rows[0] for name, rows in inputs.items()})
        return BatchFeature(inputs, tensor_type=return_tensors)

    def pad(
        self, rows: Sequence[Mapping[str, Any]], return_tensors: str | None = None, **tokenizer_kwargs: Any
    ) -> BatchFeature:
        """Make a batch, as the library's collators ask.

        Args:
            rows: What this processor gave for each sentence. Those without a picture may lack its inputs.
            return_tensors: "pt", "np" or None.
            tokenizer_kwargs: The options of the tokenizer's `pad`.
        """
        texts = [{name: value for name, value in row.items() if name not in PICTURE_INPUTS} for row in rows]
        batch = dict(self.tokenizer.pad(texts, **tokenizer_kwargs))
        for name in PICTURE_INPUTS:
            batch |= _stacked(name, [row.get(name) for row in rows])
        return BatchFeature(batch, tensor_type=return_tensors)

    def to(self, device: str | torch.device) -> Self:
        """Choose where the backbone runs. Its features always come back on the CPU.

        Args:
            device: Until this is called, the best one.
        """
        if torch.device(device) != self._device:
            self._device = torch.device(device)
            self.__dict__.pop("_picture_encoder", None)
        return self

    def encode_pictures(self, images: Sequence[Any]) -> list[Picture | None]:
        """Run the backbone, once for each distinct picture. A text-only model has no use for pictures.

        Args:
            images: Paths, PIL images, arrays, None, or `Picture`s, which must be made as the model's were.
        """
        if not self.picture_features:
            return [None] * len(images)
        keys = [str(image) if isinstance(image, str | Path) else id(image) for image in images]
        raw = {}
        for key, image in dict(zip(keys, images, strict=True)).items():
            if isinstance(image, Picture):
                check_picture(self._specs, image)
            elif image is not None:
                raw[key] = image
        encoded = dict(zip(raw, self._picture_encoder(list(raw.values())), strict=True)) if raw else {}
        return [encoded.get(key, image) for key, image in zip(keys, images, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        """What `processor_config.json` holds."""
        bare = copy.copy(self)
        bare.__dict__.pop("_picture_encoder", None)  # The base class would deep-copy the backbone.
        return ProcessorMixin.to_dict(bare)

    def _save(self, folder: Path, **options: Any) -> Any:
        if self.bundles and self.bundles != (folder / BUNDLES).resolve():
            shutil.copytree(self.bundles, folder / BUNDLES, dirs_exist_ok=True)
        return super()._save(folder, **options)

    @property
    def _specs(self) -> list[FeatureSpec]:
        return [FeatureSpec(**spec) for spec in self.picture_features]

    @cached_property
    def _picture_encoder(self) -> Any:
        from .vision.backbones import PictureEncoder

        return PictureEncoder(self._specs, self._device, self.bundles)

    def _labels(self, targets: list[str], **tokenizer_kwargs: Any) -> list[list[int]]:
        pad_id = self.tokenizer.pad_token_id
        rows = self.tokenizer(text_target=targets, **tokenizer_kwargs)["input_ids"]
        return [[IGNORED if token == pad_id else token for token in row] for row in rows]

    def _from_images(self, images: Any, count: int, keep_columns: bool) -> dict[str, Tensor]:
        if images is None:
            images = [None] * count
        elif isinstance(images, str | bytes | Picture) or not isinstance(images, Sequence):
            images = [images]
        _check_count(images, count, "pictures")
        pictures = stack_pictures(self.encode_pictures(images))
        if pictures is None and keep_columns and self.picture_features:  # Every row of a data set needs them.
            regions = sum(spec.count for spec in self._specs)
            width = max(spec.dim for spec in self._specs)
            return {"pixel_features": torch.zeros(count, regions, width), "pixel_boxes": torch.zeros(count, regions, 4)}
        return picture_inputs(pictures)

    def _from_features(self, features: Any, boxes: Any, count: int) -> dict[str, Tensor]:
        if getattr(features, "ndim", 3) == 2:  # one picture
            features = [features]
            boxes = None if boxes is None else [boxes]
        _check_count(features, count, "pictures")
        inputs = _stacked("pixel_features", features)
        if not inputs or not self.picture_features:
            return inputs
        if boxes is None:
            usual = fixed_boxes(self._specs, inputs["pixel_features"].shape[1])
            boxes = [usual] * count
        return inputs | _stacked("pixel_boxes", boxes)


def picture_inputs(pictures: Picture | None) -> dict[str, Tensor]:
    """The model's inputs for a batch of pictures.

    Args:
        pictures: From `stack_pictures`.
    """
    return {} if pictures is None else {"pixel_features": pictures.features, "pixel_boxes": pictures.boxes}


def _as_list(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _check_count(items: Any, sentences: int, what: str) -> None:
    if len(items) != sentences:
        remedy = "Use None for no picture." if what == "pictures" else "Give one for each."
        raise InputError(f"There are {sentences} sentences but {len(items)} {what}. {remedy}")


def _stacked(name: str, rows: Any) -> dict[str, Tensor]:
    """One input, with zeros for the rows that are None. Nothing if all are."""
    tensors = [None if row is None else torch.as_tensor(row).float() for row in rows]
    present = [tensor for tensor in tensors if tensor is not None]
    if not present:
        return {}
    if len(shapes := {tuple(tensor.shape) for tensor in present}) > 1:
        raise InputError(f"{name} mixes the shapes {sorted(shapes)}. Pad with rows of zeros.")
    absent = torch.zeros_like(present[0])
    return {name: torch.stack([absent if tensor is None else tensor for tensor in tensors])}


AutoProcessor.register(VPUMMTConfig, VPUMMTProcessor)
