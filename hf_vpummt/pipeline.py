"""`pipeline("multimodal-translation")`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from os import PathLike
from typing import Any

from transformers import AutoModelForSeq2SeqLM, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .auto import PipelineFromInstalledPackage
from .errors import InputError
from .translation.streaming import CHUNK_LINES, growing_sizes
from .translation.translator import Translation, Translator

TASK = "multimodal-translation"


class MultimodalTranslationPipeline(PipelineFromInstalledPackage, Pipeline):
    """Translates sentences, with or without their pictures."""

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __call__(
        self,
        inputs: Any = None,
        images: Any = None,
        *,
        text: Any = None,
        batch_size: int | None = None,
        num_workers: int | None = None,
        **kwargs: Any,
    ) -> Any:
        """A dict for each input: in a list, or streamed for a generator or a data set.

        It has `translation_text`, `is_doubtful`, `missing` and `unknown`, as a `Translation` does.

        Args:
            inputs, text: A sentence, a dict of `text` and `image`, or any iterable of those. A dict may also hold
                columns, as in a batch of `Dataset.map`.
            images: A picture or None for each sentence, if they are not in the dicts.
            batch_size: How many inputs are read at a time. By default, a stream's batches grow from one.
            num_workers: Has no effect, as the translator shares out its own batches.
            kwargs: As for `Translator.translate`.
        """
        inputs = inputs if text is None else text
        images = kwargs.pop("image", images)
        if isinstance(inputs, Mapping):
            images = inputs.get("image", images)
            inputs = _text_of(inputs)
        if isinstance(inputs, str):
            inputs = [inputs]
            images = images if type(images) in (list, tuple) else [images]
        is_stream = not isinstance(inputs, Sequence)
        if images is None:
            inputs, rows = tee(inputs)
            images = (row.get("image") if isinstance(row, Mapping) else None for row in rows)
        elif isinstance(images, str | PathLike) or not isinstance(images, Iterable):
            images = [images]
        texts = (_text_of(row) if isinstance(row, Mapping) else row for row in inputs)

        options = self._forward_params | self._sanitize_parameters(**kwargs)[1]
        sizes = batch_size or self._batch_size or (growing_sizes() if is_stream else CHUNK_LINES)
        options.setdefault("chunk_lines", sizes)
        results = map(self.postprocess, self._forward(self.preprocess(texts, images), **options))
        return results if is_stream else list(results)

    def _sanitize_parameters(
        self, generate_kwargs: dict[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        return {}, kwargs | (generate_kwargs or {}), {}

    def preprocess(self, texts: Iterable[str], images: Iterable[Any] | None = None) -> dict[str, Any]:
        """The translator's inputs. It gets them all as one item, so that it can batch them by length.

        Args:
            texts: The sentences.
            images: A picture or None for each.
        """
        return {"texts": texts, "images": images}

    def _forward(self, inputs: dict[str, Any], **options: Any) -> Iterator[Translation]:
        if self.processor is None:
            raise InputError("The pipeline needs the model's processor. Pass it as processor=.")
        return Translator(self.model, self.processor).translate(**inputs, **options)

    def postprocess(self, translation: Translation) -> dict[str, Any]:
        """One result as a dict, without the fields that are None.

        Args:
            translation: What the translator yielded.
        """
        result = translation._asdict()
        result = {"translation_text": result.pop("text")} | result
        return {name: value for name, value in result.items() if value is not None}


def _text_of(row: Mapping[str, Any]) -> Any:
    if "text" not in row:
        raise InputError(f"An input has no `text`, only {', '.join(map(str, row))}. Pass that column by itself.")
    return row["text"]


PIPELINE_REGISTRY.register_pipeline(TASK, MultimodalTranslationPipeline, AutoModelForSeq2SeqLM, type="multimodal")
del MultimodalTranslationPipeline._registered_impl  # or `save_pretrained` would copy this file into the folder
