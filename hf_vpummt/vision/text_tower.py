"""The text half of a picture-and-text backbone: words as vectors that lie beside those of pictures."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path

import torch
import transformers
from huggingface_hub import cached_assets_path
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize
from tqdm import tqdm

from ..errors import InputError
from ..runtime.atomic import write_atomically
from ..runtime.devices import choose_device, fast_dtype
from .bundles import check_local_weights
from .downloads import download_weights, loading, pinned_commit
from .features import FeatureSpec
from .store import file_stamp

logger = logging.getLogger(__name__)

PROMPT = "a photo of {}"
BATCH_SIZE = 16
SAVED_TOGETHER = 512  # words


def has_text_tower(spec: FeatureSpec) -> bool:
    """Whether some rows can be compared with words: the whole picture, by a SigLIP that has both of its halves.

    Args:
        spec: The rows.
    """
    return spec.kind == "global" and spec.backbone is not None and _config(spec).model_type == "siglip"


class TextTower:
    """Embeds words. Each is computed once on a machine, and the weights load only for one that is new.

    Args:
        spec: Rows for which `has_text_tower` holds.
        device: Where it runs. By default, the accelerator if there is one.
    """

    def __init__(self, spec: FeatureSpec, device: torch.device | str | None = None) -> None:
        self.name = str(spec.backbone)
        self._spec = spec
        self._device = choose_device(device)

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """[words, dim], of length one, on the CPU.

        Args:
            words: In a language that the model knows.
        """
        new = [word for word in dict.fromkeys(words) if word not in self._vectors]
        with tqdm(desc="Grounding", total=len(new), unit="word", disable=not new) as progress:
            for start in range(0, len(new), SAVED_TOGETHER):
                self._add(new[start : start + SAVED_TOGETHER], progress)
        vectors = [self._vectors[word] for word in words]
        return torch.stack(vectors).float() if vectors else torch.zeros(0, self._spec.dim)

    def token_vectors(self, words: Sequence[str]) -> Tensor:
        """[words, width]: the sum of each word's input embeddings. It says less than its vector, but takes no time.

        Args:
            words: In a language that the model knows.
        """
        rows = self._tokenizer(list(words), add_special_tokens=False).input_ids
        ids = torch.tensor(list(chain.from_iterable(rows)))
        starts = torch.tensor([0, *accumulate(map(len, rows[:-1]))])
        return embedding_bag(ids, self._model.get_input_embeddings().weight.float().cpu(), starts, mode="sum")

    def release(self) -> None:
        """Free the weights' memory. They load again if they are needed."""
        vars(self).pop("_model", None)

    def _add(self, words: list[str], progress: tqdm) -> None:
        batches = []
        for start in range(0, len(words), BATCH_SIZE):
            batches.append(self._embed(words[start : start + BATCH_SIZE]))
            progress.update(len(batches[-1]))
        vectors = torch.cat(batches).half()
        self._vectors.update(zip(words, vectors, strict=True))
        listed = json.dumps(words)
        try:
            path = self._cache() / f"{_digest(listed)}.safetensors"
            write_atomically(path, save({"vectors": vectors}, {"words": listed}))
        except OSError as error:
            logger.warning(f"The words' vectors cannot be cached ({error}); set HF_ASSETS_CACHE to a writable folder.")

    def _embed(self, words: list[str]) -> Tensor:
        # SigLIP was trained on padded text with no mask, and reads its result at the last position.
        length = self._model.config.max_position_embeddings
        prompts = list(map(PROMPT.format, words))
        ids = self._tokenizer(prompts, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        with torch.autocast(self._device.type, enabled=False):
            return normalize(self._model(ids.input_ids.to(self._device)).pooler_output.float()).cpu()

    @cached_property
    def _vectors(self) -> dict[str, Tensor]:
        vectors: dict[str, Tensor] = {}
        with suppress(OSError):
            for path in sorted(self._cache().glob("*.safetensors")):
                with suppress(SafetensorError), safe_open(path, "pt") as file:  # A damaged one is computed again.
                    vectors.update(zip(json.loads(file.metadata()["words"]), file.get_tensor("vectors"), strict=True))
        return vectors

    def _cache(self) -> Path:
        """A folder for these very weights and this prompt."""
        folder = Path(self.name)
        version = list(map(file_stamp, sorted(folder.glob("*.*")))) if folder.is_dir() else self._commit
        return cached_assets_path("hf-vpummt", "word-vectors", _digest(json.dumps([self.name, version, PROMPT])))

    @cached_property
    def _commit(self) -> str | None:
        return _commit(self._spec)

    @cached_property
    def _tokenizer(self) -> transformers.TokenizersBackend:
        with loading(self.name):  # SigLIP's own class would need SentencePiece.
            return transformers.TokenizersBackend.from_pretrained(self.name, revision=self._commit)

    @cached_property
    def _model(self) -> transformers.SiglipTextModel:
        check_local_weights(self.name, self._spec.revision)
        with loading(self.name):
            if self._commit:
                download_weights(self.name, self._commit)
            model, report = transformers.SiglipTextModel.from_pretrained(
                self.name, revision=self._commit, dtype=fast_dtype(self._device), output_loading_info=True
            )
        if report["missing_keys"]:
            raise InputError(f"{self.name}: has no weights for text, so it cannot ground words; use a whole SigLIP")
        return model.eval().requires_grad_(False).to(self._device)


def _commit(spec: FeatureSpec) -> str | None:
    """A store of format 1 does not record its backbone's."""
    name = str(spec.backbone)
    with loading(name):
        return None if Path(name).is_dir() else spec.revision or pinned_commit(name, None)


def _config(spec: FeatureSpec) -> transformers.PreTrainedConfig:
    revision = _commit(spec)
    with loading(str(spec.backbone)):
        return transformers.AutoConfig.from_pretrained(str(spec.backbone), revision=revision, trust_remote_code=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
