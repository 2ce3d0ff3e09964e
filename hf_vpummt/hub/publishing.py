"""Write a model for others to use: its weights, processor and card, and nothing of the data or the machine."""

import copy
import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, HfApi, ModelCard

from ..processing_vpummt import VPUMMTProcessor
from .card import build_card, with_scores

logger = logging.getLogger(__name__)


def write_model(model: Any, processor: VPUMMTProcessor, folder: Path) -> None:
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    build_card(model.config).save(folder / "README.md")
    for weights in folder.glob("*.safetensors"):  # They are written for their owner's eyes only.
        shutil.copymode(folder / "README.md", weights)


def publish(
    model: Any,
    processor: VPUMMTProcessor,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    card: ModelCard | None = None,
    scores: Sequence[EvalResult] = (),
    tags: Sequence[str] | None = None,
    **commit_options: Any,
) -> str:
    """A new repository is private unless `private` is False. Returns the commit's address."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
    if revision and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    config = copy.deepcopy(model.config)
    config.picture_features = list(map(_without_local_backbone, config.picture_features))
    if config.picture_features != model.config.picture_features:
        logger.warning("The backbone is a local folder, so the pushed model takes pixel_features but no raw pictures.")
    card = with_scores(card or build_card(config, repo_id), repo_id, scores)
    card.data["tags"] = [*(card.data.get("tags") or []), *(tags or [])]
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        config.architectures, config.dtype = model.config.architectures, model.config.dtype
        config.save_pretrained(folder)
        VPUMMTProcessor(processor.tokenizer, config.languages, config.picture_features).save_pretrained(folder)
        card.save(Path(folder, "README.md"))
        return api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit_options)


def _without_local_backbone(spec: dict[str, Any]) -> dict[str, Any]:
    return spec | {"backbone": None} if Path(spec.get("backbone") or "").is_absolute() else spec
