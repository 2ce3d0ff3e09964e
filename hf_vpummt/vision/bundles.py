"""Backbones that lie in a model's own folder, so that it takes pictures offline and can be moved."""

import re

BUNDLES = "backbones"  # the folder beside the model's weights
UNPUBLISHED = "bundled:"  # starts the name of a backbone that was a local folder. No Hub id has a colon.


def bundle_name(backbone: str, revision: str | None) -> str:
    """The name of a backbone's folder among the bundles.

    Args:
        backbone: As a `FeatureSpec` records it.
        revision: Likewise.
    """
    return re.sub(r"[^\w-]", "-", f"{backbone}-{revision[:12]}" if revision else backbone)
