"""Saved files point to the installed package. Otherwise, without it, the Auto classes would load a wrong class."""

from pathlib import Path
from typing import Any

MODULE = "vpummt_classes"
_CLASSES = "VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTForPreTraining, VPUMMTProcessor, VPUMMTTokenizer"


class FromInstalledPackage:
    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Transformers calls this after following the pointer, and would then copy our source on every save."""

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> Any:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        Path(save_directory, f"{MODULE}.py").write_text(f"from hf_vpummt import {_CLASSES}  # noqa\n")
        return super().save_pretrained(save_directory, *args, **kwargs)  # type: ignore[misc]
