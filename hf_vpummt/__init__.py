"""Learn to translate without parallel text, with pictures as the bridge."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

__version__ = "0.2.0"

# GNU OpenMP's threads spin for milliseconds while they wait for each other, which beside a busy program makes torch
# many times slower. It reads this when torch is first imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

_MODULES = {
    "InputError": "errors",
    "MultimodalTranslationPipeline": "pipeline",
    "Translation": "translation.translator",
    "Translator": "translation.translator",
    "VPUMMTConfig": "configuration_vpummt",
    "VPUMMTForConditionalGeneration": "modeling_vpummt",
    "VPUMMTForPreTraining": "modeling_vpummt",
    "VPUMMTProcessor": "processing_vpummt",
    "VPUMMTTokenizer": "tokenization_vpummt",
    "VPUMMTTrainer": "trainer.trainer",
    "VPUMMTTrainingArguments": "trainer.arguments",
}
__all__ = ["__version__", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


# Importing the package registers it with the Auto classes and `pipeline`. That loads torch, which the command
# puts off until a subcommand needs it.
if Path(sys.argv[0]).stem != "vpummt" and sys.orig_argv[1:3] != ["-m", __name__]:
    importlib.import_module(f"{__name__}.pipeline")
