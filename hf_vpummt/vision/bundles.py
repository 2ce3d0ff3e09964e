"""Backbones that lie in a folder: a user's, or a model's own, so that it takes pictures offline and can be moved."""

import hashlib
import re
from pathlib import Path

from ..errors import InputError

BUNDLES = "backbones"  # the folder beside the model's weights
UNPUBLISHED = "bundled:"  # starts the name of a backbone that was a local folder. No Hub id has a colon.

_WEIGHTS = r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?", r"pytorch_model(-\d+-of-\d+)?\.bin(\.index\.json)?"


def bundle_name(backbone: str, revision: str | None) -> str:
    """The name of a backbone's folder among the bundles.

    Args:
        backbone: As a `FeatureSpec` records it.
        revision: Likewise.
    """
    return re.sub(r"[^\w-]", "-", f"{backbone}-{revision[:12]}" if revision else backbone)


def weight_files(folder: Path) -> list[Path]:
    """Those that Transformers would load.

    Args:
        folder: A backbone's.
    """
    names = sorted(path.name for path in folder.iterdir())
    safetensors, pickles = ([folder / name for name in names if re.fullmatch(kind, name)] for kind in _WEIGHTS)
    return safetensors or pickles


def weights_digest(folder: Path) -> str:
    """What stands for a commit, where a backbone is a local folder.

    Args:
        folder: The backbone's.
    """
    digest = hashlib.sha256()
    for path in weight_files(folder):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:12]


def check_local_weights(backbone: str, revision: str | None) -> None:
    """Refuse a folder whose weights have changed. Other backbones pass.

    Args:
        backbone, revision: As a `FeatureSpec` records them, which is by an absolute path for a folder.
    """
    folder = Path(backbone)
    if revision and folder.is_absolute() and folder.is_dir() and revision != weights_digest(folder):
        raise InputError(f"{backbone}: its weights are not those that made the features; restore them, or extract anew")
