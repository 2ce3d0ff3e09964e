"""`pipeline("multimodal-translation")`."""

from collections.abc import Mapping
from typing import Any

from transformers import AutoModelForSeq2SeqLM, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .translation.translator import Translator

TASK = "multimodal-translation"


class MultimodalTranslationPipeline(Pipeline):
    """Takes a sentence, a dict of `text` and `image`, or any iterable of those. Gives a list of `translation_text`.

    Pictures may also come as `images`. Other keywords are `src_lang`, `tgt_lang`, `confidence` and `generate`'s.
    """

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __call__(self, inputs: Any = None, images: Any = None, *, text: Any = None, **kwargs: Any) -> Any:
        inputs, images = inputs if text is None else text, kwargs.pop("image", images)
        items = [inputs] if isinstance(inputs, str | Mapping) else list(inputs)
        if images is None:
            images = [item.get("image") if isinstance(item, Mapping) else None for item in items]
        texts = [item["text"] if isinstance(item, Mapping) else item for item in items]
        # As one item, so that the translator can batch it by length.
        return super().__call__(
            {"texts": texts, "images": images if type(images) in (list, tuple) else [images]}, **kwargs
        )

    def _sanitize_parameters(
        self, generate_kwargs: dict[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        return {}, kwargs | (generate_kwargs or {}), {}

    def preprocess(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return inputs

    def forward(self, inputs: dict[str, Any], **options: Any) -> Any:
        return self._forward(inputs, **options)  # The translator moves what it needs to the device.

    def _forward(self, inputs: dict[str, Any], **options: Any) -> Any:
        return list(Translator(self.model, self.processor).translate(**inputs, **options))

    def postprocess(self, translations: Any) -> list[dict[str, Any]]:
        return [
            {"translation_text": text} | ({} if confidence is None else {"confidence": confidence})
            for text, confidence in translations
        ]


PIPELINE_REGISTRY.register_pipeline(TASK, MultimodalTranslationPipeline, AutoModelForSeq2SeqLM, type="multimodal")
del MultimodalTranslationPipeline._registered_impl  # or `save_pretrained` would copy this file into the folder
