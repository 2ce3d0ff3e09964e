"""How our classes save and push.

Saved files point to the installed package. Otherwise, without it, the Auto classes would load a wrong class.
Pushes go through `hub.publishing`, since the stock ones make public repositories and upload local paths.
"""

from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo

from .errors import InputError
from .hub.files import read_documents
from .hub.origin import Origin, record_origin
from .hub.publishing import publish, publish_part
from .hub.saving import write_documents

MODULE = "vpummt_classes"
_CLASSES = "VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTForPreTraining, VPUMMTProcessor, VPUMMTTokenizer"
_PUSHING_OPTIONS = (
    "processor",
    "private",
    "token",
    "revision",
    "create_pr",
    "commit_message",
    "commit_description",
    "tags",
)


class FromInstalledPackage:
    """The first base class of the config, the tokenizer and the processor."""

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Transformers calls this after following the pointer, and would then copy our source on every save.

        Args:
            auto_class: Ignored.
        """

    def save_pretrained(self, save_directory: str | Path, *, push_to_hub: bool = False, **options: Any) -> Any:
        """Save as Transformers does.

        Args:
            save_directory: A folder, which is made if need be.
            push_to_hub: Also upload, to `repo_id` or else to a repository named like the folder.
            options: Those of the stock method, and of `push_to_hub`.
        """
        folder = Path(save_directory)
        repo_id = options.pop("repo_id", None) or folder.resolve().name
        pushing = {name: options.pop(name) for name in _PUSHING_OPTIONS if name in options}
        saved = self._save(folder, **options)
        if push_to_hub and options.get("is_main_process", True):
            self._push(repo_id, documents=read_documents(folder), **pushing)
        return saved

    def push_to_hub(self, repo_id: str, processor: Any = None, **options: Any) -> CommitInfo:
        """Upload to the Hub, with the licence and without local paths. A model takes its card and processor along.

        Args:
            repo_id: "owner/name". It is private unless you pass `private=False`.
            processor: For a model: by default, the one that lies where it was loaded from.
            options: Those of `hub.upload.upload_folder`. For a model, also `max_shard_size`, and `dtype` for a
                precision other than the one that it was stored in.
        """
        if processor is not None:
            options["processor"] = processor
        return self._push(repo_id, **options)

    def _save(self, folder: Path, **options: Any) -> Any:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{MODULE}.py").write_text(f"from hf_vpummt import {_CLASSES}  # noqa\n")
        return super().save_pretrained(str(folder), **options)  # type: ignore[misc]

    def _push(self, repo_id: str, **options: Any) -> CommitInfo:
        return publish_part(self, repo_id, **options)


class ModelFromInstalledPackage(FromInstalledPackage):
    """The first base class of the models. One remembers its origin, and keeps its card and licence from there."""

    origin: Origin | None = None
    _processor_class: Any

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path | None, *args: Any, **options: Any) -> Any:
        """Load as Transformers does.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            args: For the model's constructor.
            options: Those of the stock method.
        """
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **options)  # type: ignore[misc]
        if pretrained_model_name_or_path is not None:
            model = loaded[0] if options.get("output_loading_info") else loaded
            record_origin(model, pretrained_model_name_or_path, **options)
        return loaded

    def _save(self, folder: Path, **options: Any) -> None:
        super()._save(folder, **options)
        if self.should_save_on_this_rank(options.get("is_main_process", True)):  # type: ignore[attr-defined]
            write_documents(self, folder)

    def _push(self, repo_id: str, processor: Any = None, **options: Any) -> CommitInfo:
        return publish(self, processor or self._own_processor(), repo_id, **options)

    def _own_processor(self) -> Any:
        if self.origin is None:
            raise InputError("This model was not loaded from a folder. Pass its processor, as processor=.")
        source = self.origin.hub_id or str(self.origin.folder)
        return self._processor_class.from_pretrained(source, **self.origin.options)


class PipelineFromInstalledPackage(FromInstalledPackage):
    """The first base class of the pipeline, which is saved and pushed as its model with its processor."""

    model: Any
    processor: Any

    def _save(self, folder: Path, **options: Any) -> None:
        self.model.save_pretrained(folder, **options)
        self.processor.save_pretrained(folder)

    def _push(self, repo_id: str, **options: Any) -> CommitInfo:
        return self.model._push(repo_id, **{"processor": self.processor} | options)
