"""What is saved beside a model's weights, and the precision that they are shared in."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ..runtime.atomic import write_atomically
from .ancestry import current_summary
from .card import CLOSING, Card, build_card, completed, updated
from .files import CONFIG, README, WEIGHTS, matching, read_settings, settings_bytes
from .metadata import license_of, with_license

# Cards of format 1 have no comments round their written part, but have our tag in their metadata.
_TAGGED_AS_OURS = re.compile(rb"---(?:(?!\n---).)*\bvpummt\b", re.DOTALL)


def write_documents(model: Any, folder: Path) -> None:
    """Give a saved model its card and its licence, and a summary that is true of its weights.

    Args:
        model: The model that was just saved.
        folder: Where to. Nothing that its owner wrote there is lost.
    """
    summary = current_summary(model)
    if summary != (model.config.training_summary or {}):
        _amend_config(folder, training_summary=summary)

    origin = model.origin
    documents = origin.documents() if origin else {}
    config = model.config.to_dict() | {"training_summary": summary}
    is_as_loaded = README in documents and summary == (origin.summary or {})
    if not is_as_loaded:
        documents[README] = str(build_card(config)).encode()

    readme = folder / README
    present = readme.read_bytes() if readme.is_file() else b""
    # Any other README is wholly its owner's.
    is_outdated = CLOSING.encode() in present or (not is_as_loaded and _TAGGED_AS_OURS.match(present))
    if is_outdated and present != documents[README]:
        card = completed(Card.parse(documents[README], README), config)
        write_atomically(readme, str(_over(Card.parse(present, readme), card)).encode())
    add_documents(documents, folder)


def add_documents(documents: Mapping[str, bytes], folder: Path) -> None:
    """Write those files that a folder lacks.

    Args:
        documents: Contents, by name.
        folder: Where to.
    """
    for name, content in documents.items():
        if not (folder / name).exists():
            write_atomically(folder / name, content)


def set_precision(model: Any, folder: Path, dtype: torch.dtype | str | None) -> None:
    """Convert saved weights to `dtype`, or undo a rounding that only served to run them faster.

    Args:
        model: The model that was just saved.
        folder: Where it was saved.
        dtype: By default, the precision of the files that the model was loaded from, if that is higher than its own.
    """
    stored: dict[str, torch.Tensor] = {}
    origin = model.origin
    if model.dtype.itemsize < torch.float32.itemsize and origin and origin.folder:
        for path in matching(origin.folder, WEIGHTS):
            stored |= load_file(path)
    precisions = [model.dtype, *(tensor.dtype for tensor in stored.values() if tensor.is_floating_point())]
    if dtype is None:
        dtype = max(precisions, key=lambda precision: precision.itemsize)
    target = getattr(torch, dtype) if isinstance(dtype, str) else dtype
    if target == model.dtype:
        return

    for path in matching(folder, WEIGHTS):
        weights = {}
        for name, tensor in load_file(path).items():
            is_only_rounded = name in stored and torch.equal(stored[name].to(tensor.dtype), tensor)
            exact = stored[name] if is_only_rounded else tensor
            weights[name] = exact.to(target if exact.is_floating_point() else exact.dtype, copy=True)
        save_file(weights, path, metadata={"format": "pt"})
    _amend_config(folder, dtype=str(target).removeprefix("torch."))


def _over(earlier: Card, card: Card) -> Card:
    """A local file has no history, so an owner's text and licence there stay even where `card` has its own."""
    merged = updated(earlier, card)
    text = earlier.text if earlier.is_edited and card.is_edited else merged.text
    return Card(with_license(merged.metadata, license_of(earlier.metadata)), text)


def _amend_config(folder: Path, **changes: Any) -> None:
    path = folder / CONFIG
    if path.is_file():  # An adapter has none.
        write_atomically(path, settings_bytes(read_settings(path) | changes))
