"""Raw text and raw pictures in, model inputs out."""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoProcessor, BatchFeature, ProcessorMixin

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .errors import InputError
from .text.directions import Codes, direction_ids
from .tokenization_vpummt import VPUMMTTokenizer
from .vision.features import FeatureSpec, Picture, plain_rows, stack_pictures


class VPUMMTProcessor(FromInstalledPackage, ProcessorMixin):
    """The tokenizer, with the model's languages and the record of how its picture features are made."""

    tokenizer: VPUMMTTokenizer

    def __init__(
        self,
        tokenizer: VPUMMTTokenizer,
        languages: Sequence[str] = ("en", "ug"),
        picture_features: Sequence[FeatureSpec | dict[str, Any]] = (),
    ) -> None:
        super().__init__(tokenizer)
        self.auto_map = {"AutoProcessor": f"{MODULE}.VPUMMTProcessor"}
        self.languages = list(languages)
        self.picture_features = [spec if isinstance(spec, dict) else asdict(spec) for spec in picture_features]

    def __call__(
        self,
        text: str | Sequence[str],
        images: Any = None,
        src_lang: Codes = None,
        tgt_lang: Codes = None,
        pixel_features: Any = None,
        pixel_boxes: Any = None,
        text_target: str | Sequence[str] | None = None,
        return_tensors: str | None = "pt",
        padding: bool | str = True,
        **tokenizer_kwargs: Any,
    ) -> BatchFeature:
        """
        Args:
            images: For each sentence a path, a PIL image, an array, a `Picture` from a feature store, or None.
            src_lang, tgt_lang: A language code, or one for each sentence.
            pixel_features: In place of `images`: [batch, regions, dim], or a list of [regions, dim] and None.
            text_target: Translations, returned as `labels`.
        """
        texts = [text] if isinstance(text, str) else list(text)
        if not texts:
            raise InputError("There is no sentence to process.")
        inputs = dict(self.tokenizer(texts, padding=padding, **tokenizer_kwargs))
        inputs |= direction_ids(self.languages, src_lang, tgt_lang, len(texts))
        if text_target is not None:
            targets = [text_target] if isinstance(text_target, str) else list(text_target)
            labels = self.tokenizer(targets, padding=padding, **tokenizer_kwargs)["input_ids"]
            inputs["labels"] = [[-100 if i == self.tokenizer.pad_token_id else i for i in row] for row in labels]
        if pixel_features is not None:
            if images is not None:
                raise InputError("Pass images or pixel_features, not both.")
            pictures = self._from_features(pixel_features, pixel_boxes)
        else:
            several = images is None or (isinstance(images, list | tuple) and not isinstance(images, Picture))
            pictures = self.encode_pictures([None] * len(texts) if images is None else images if several else [images])
        if len(pictures) != len(texts):
            raise InputError(f"There are {len(texts)} sentences but {len(pictures)} pictures. Use None for no picture.")
        return BatchFeature(inputs | picture_inputs(stack_pictures(pictures)), tensor_type=return_tensors)

    def encode_pictures(self, images: Sequence[Any]) -> list[Picture | None]:
        """Run the backbone, once for each distinct picture. A text-only model has no use for pictures."""
        if not self.picture_features:
            return [None] * len(images)
        keys = [str(image) if isinstance(image, str | Path) else id(image) for image in images]
        raw = {key: image for key, image in zip(keys, images, strict=True) if not isinstance(image, Picture | None)}
        encoded = dict(zip(raw, self._picture_encoder(list(raw.values())), strict=True)) if raw else {}
        return [encoded.get(key, image) for key, image in zip(keys, images, strict=True)]

    @cached_property
    def _picture_encoder(self) -> Any:
        from .vision.backbones import PictureEncoder

        return PictureEncoder([FeatureSpec(**spec) for spec in self.picture_features])

    def _from_features(self, features: Any, boxes: Any) -> list[Picture | None]:
        if getattr(features, "ndim", 3) == 2:
            features, boxes = [features], None if boxes is None else [boxes]
        pictures: list[Picture | None] = []
        for index, rows in enumerate(features):
            if rows is None:
                pictures.append(None)
                continue
            rows = torch.as_tensor(rows).float()
            places = torch.zeros(len(rows), 4) if boxes is None else torch.as_tensor(boxes[index]).float()
            pictures.append(plain_rows(rows, places))
        if len(shapes := {tuple(picture.features.shape) for picture in pictures if picture}) > 1:
            raise InputError(f"pixel_features mixes the shapes {sorted(shapes)}. Pad with rows of zeros.")
        return pictures

    def to_dict(self) -> dict[str, Any]:
        bare = copy.copy(self)
        bare.__dict__.pop("_picture_encoder", None)  # The base class would deep-copy the backbone.
        return ProcessorMixin.to_dict(bare)


def picture_inputs(pictures: Picture | None) -> dict[str, Tensor]:
    return {} if pictures is None else {"pixel_features": pictures.features, "pixel_boxes": pictures.boxes}


AutoProcessor.register(VPUMMTConfig, VPUMMTProcessor)
