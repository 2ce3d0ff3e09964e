"""Which files of a model's folder are shared, and in what form."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from ..errors import InputError
from ..runtime.saved_files import check_intact
from ..vision.bundles import UNPUBLISHED

logger = logging.getLogger(__name__)

README = "README.md"
CONFIG = "config.json"
LOG = "training_log.json"
LICENSES = [f"{name}{suffix}" for name in ("LICENSE", "LICENCE", "NOTICE", "COPYING") for suffix in ("", ".md", ".txt")]
DOCUMENTS = (README, *LICENSES)
SETTINGS = (CONFIG, "processor_config.json", "adapter_config.json")  # These may name local paths.
WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors", "adapter_model.safetensors")
OTHERS = (
    "generation_config.json",
    "model.safetensors.index.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vpummt_classes.py",
)


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """The files of a folder that match any pattern.

    Args:
        folder: It need not exist.
        patterns: As `glob` takes them.
    """
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def read_documents(folder: Path) -> dict[str, bytes]:
    """A folder's card and licence files, by name.

    Args:
        folder: It need not exist.
    """
    return {path.name: path.read_bytes() for path in matching(folder, DOCUMENTS)}


def read_settings(path: Path) -> dict[str, Any]:
    """Read one of a model's JSON files.

    Args:
        path: The file.
    """
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{path}: is cut short or damaged; copy or save the model again") from None


def shared_files(folder: Path) -> dict[str, Path | bytes]:
    """What a push uploads, by name. Weights are checked to be whole, but are not loaded.

    Args:
        folder: As `save_pretrained` wrote it. Any other file in it stays behind.
    """
    files: dict[str, Path | bytes] = {path.name: path for path in matching(folder, DOCUMENTS + WEIGHTS + OTHERS)}
    for path in matching(folder, WEIGHTS):
        check_intact(path)
    for path in matching(folder, OTHERS):
        if path.suffix == ".json":
            read_settings(path)

    has_local_backbone = False
    for path in matching(folder, SETTINGS):
        settings = read_settings(path)
        shared = _without_bundles(without_local_paths(settings))
        files[path.name] = path if shared == settings else settings_bytes(shared)
        if shared.get("base_model_name_or_path") != settings.get("base_model_name_or_path"):
            logger.warning("The adapter's base model is a local folder, so its users must load the base themselves.")
        has_local_backbone |= shared.get("picture_features") != settings.get("picture_features")
    if has_local_backbone:
        logger.warning("The backbone is a local folder, so the pushed model takes pixel_features but no raw pictures.")
    return files


def settings_bytes(settings: dict[str, Any]) -> bytes:
    """A JSON file's contents, laid out as Transformers does.

    Args:
        settings: What it holds.
    """
    return (json.dumps(settings, indent=2, sort_keys=True) + "\n").encode()


def without_local_paths(value: Any) -> Any:
    """Settings with None for each path.

    Args:
        value: What a JSON file holds, or a part of it.
    """
    if isinstance(value, dict):
        return {key: without_local_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_local_paths(item) for item in value]
    return None if isinstance(value, str) and _is_local_path(value) else value


def _without_bundles(settings: dict[str, Any]) -> dict[str, Any]:
    """Backbones are not uploaded, so one that is nowhere but in this folder counts as a local path."""
    for spec in settings.get("picture_features") or []:
        if str(spec.get("backbone")).startswith(UNPUBLISHED):
            spec["backbone"] = None
    return settings


def _is_local_path(text: str) -> bool:
    """On any system, since a model may have been trained on another."""
    is_absolute = PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute()
    return is_absolute or text.startswith(("./", "../", "~/"))
