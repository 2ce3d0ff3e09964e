"""Save or upload what is in memory, for others to use."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from huggingface_hub import CommitInfo

from .files import README, WEIGHTS, matching
from .metadata import as_list
from .origin import Origin
from .saving import add_documents, set_precision
from .upload import upload_folder


def write_model(model: Any, processor: Any, folder: Path, replaces: Path | None = None) -> None:
    """Save a model with its processor and its card.

    Args:
        model: Any VP-UMMT model.
        processor: Its processor.
        folder: Where to.
        replaces: A folder whose model this one will replace. What its owner added to that card is kept.
    """
    if replaces and (replaces / README).is_file():
        add_documents({README: (replaces / README).read_bytes()}, folder)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    for weights in matching(folder, WEIGHTS):  # They are written for their owner's eyes only.
        weights.chmod((folder / README).stat().st_mode)


def publish(
    model: Any,
    processor: Any,
    repo_id: str,
    *,
    dtype: torch.dtype | str | None = None,
    max_shard_size: int | str = "50GB",
    documents: Mapping[str, bytes] | None = None,
    **options: Any,
) -> CommitInfo:
    """Upload a model with its processor, its card and its licence.

    Args:
        model: Any VP-UMMT model.
        processor: Its processor.
        repo_id: "owner/name".
        dtype: Of the uploaded weights. By default, no lower than that of the files that they were loaded from.
        max_shard_size: The largest file of weights.
        documents: A card and licence files by name, in place of those of the model's origin.
        options: Those of `upload_folder`.
    """
    options["tags"] = as_list(options.get("tags")) + as_list(model.model_tags)
    with TemporaryDirectory() as staging:
        folder = Path(staging)
        add_documents(documents or {}, folder)
        model.save_pretrained(folder, max_shard_size=max_shard_size)
        processor.save_pretrained(folder)
        set_precision(model, folder, dtype)
        return upload_folder(folder, repo_id, **options)


def publish_part(
    part: Any, repo_id: str, *, documents: Mapping[str, bytes] | None = None, **options: Any
) -> CommitInfo:
    """Upload a config, a tokenizer or a processor by itself, with the licence of the model that it belongs to.

    Args:
        part: What to upload.
        repo_id: "owner/name".
        documents: A card and licence files by name, in place of those where it was loaded from.
        options: Those of `upload_folder`.
    """
    options.pop("max_shard_size", None)  # The stock method takes it for any class.
    source = getattr(part, "tokenizer", part).name_or_path
    with TemporaryDirectory() as staging:
        folder = Path(staging)
        add_documents(documents or {}, folder)
        if source:
            add_documents(Origin.find(source, {"token": options.get("token")}).documents(), folder)
        part.save_pretrained(folder)
        return upload_folder(folder, repo_id, **options)
