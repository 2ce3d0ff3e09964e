"""Backbones that lie in a model's own folder, so that it takes pictures offline and can be moved."""

import hashlib
import re
from pathlib import Path

BUNDLES = "backbones"  # the folder beside the model's weights
UNPUBLISHED = "bundled:"  # starts the name of a backbone that was a local folder. No Hub id has a colon.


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
    return sorted(folder.glob("model*.safetensors*")) or sorted(folder.glob("pytorch_model*.bin*"))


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
