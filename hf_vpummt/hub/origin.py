"""Where a loaded model came from, so that its card, its licence and its precision go wherever it goes."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from torch import Tensor

from .card import Card
from .files import DOCUMENTS, README, read_documents

DOWNLOAD_OPTIONS = ("revision", "token", "cache_dir", "local_files_only")
SAMPLED_VALUES = 64  # of each tensor


@dataclass
class Origin:
    """The folder or repository that something was loaded from.

    Args:
        folder: Its files on this machine, unless the Hub could not be reached.
        hub_id: Its repository, if it is not a local folder.
        options: How to load more from that repository.
        documents_at_load: Its card and licence files, in case the folder goes.
        summary: The model's `training_summary` as it was loaded.
        sample: Some of its weights as they were loaded.
    """

    folder: Path | None
    hub_id: str | None = None
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    documents_at_load: dict[str, bytes] = field(default_factory=dict, repr=False)
    summary: dict[str, Any] | None = field(default=None, repr=False)
    sample: Tensor | None = field(default=None, repr=False)

    @classmethod
    def find(cls, source: str | Path, options: Mapping[str, Any]) -> "Origin":
        """Locate the files, and fetch a repository's card and licence.

        Args:
            source: A folder or a Hub id.
            options: The keywords of `from_pretrained`.
        """
        subfolder = options.get("subfolder") or ""
        if Path(source).is_dir():
            origin = cls(Path(source, subfolder).resolve())
        else:
            download = {name: options[name] for name in DOWNLOAD_OPTIONS if name in options}
            origin = cls(None, str(source), download | {"subfolder": subfolder})
            patterns = [Path(subfolder, pattern).as_posix() for pattern in DOCUMENTS]
            with suppress(OSError, ValueError):  # Cached weights must load without the Hub.
                origin.folder = Path(snapshot_download(str(source), allow_patterns=patterns, **download), subfolder)
        origin.documents_at_load = origin.documents()
        return origin

    def documents(self) -> dict[str, bytes]:
        """The card and the licence files by name, with any edits since loading."""
        return self.documents_at_load | (read_documents(self.folder) if self.folder else {})

    def card(self) -> Card | None:
        """The card, if there is one."""
        content = self.documents().get(README)
        return None if content is None else Card.parse(content, f"{self.hub_id or self.folder}/{README}")

    def has_weights_of(self, model: Any) -> bool:
        """Whether a model has not been trained since it was loaded. Rounding to another precision does not count.

        Args:
            model: The model that was loaded from here.
        """
        now = _sample(model)
        precisions = torch.float32, torch.bfloat16, torch.float16
        return self.sample is not None and any(torch.equal(self.sample.to(dtype).float(), now) for dtype in precisions)


def record_origin(model: Any, source: str | Path, **options: Any) -> None:
    """Note that `source` holds this model as it now stands.

    Args:
        model: A model that has just been loaded from `source`, or saved there.
        source: A folder or a Hub id.
        options: The keywords of `from_pretrained`.
    """
    if model._hf_peft_config_loaded:  # An adapter has changed the model of its base's folder.
        model.origin = Origin.find(model.name_or_path, {"token": options.get("token")})
    else:
        model.origin = Origin.find(source, options)
        model.origin.sample = _sample(model)
    model.origin.summary = copy.deepcopy(model.config.training_summary)


def _sample(model: Any) -> Tensor:
    """Training moves nearly every value of a tensor that it touches, so a few of each are enough to notice it."""
    values = [torch.empty(0)]
    for _, tensor in sorted(model.state_dict().items()):
        if tensor.is_floating_point() and not tensor.is_meta:
            stride = max(1, tensor.numel() // SAMPLED_VALUES)
            values.append(tensor.flatten()[::stride].to("cpu", torch.float32))
    return torch.cat(values)
