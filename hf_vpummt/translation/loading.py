"""Open a model for translating: on a device, in a precision, with any adapter merged in."""

import importlib.util
import json
import logging
from pathlib import Path
from typing import Any

import torch
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME, PROCESSOR_NAME, find_adapter_config_file

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.quantization import quantize
from ..processing_vpummt import VPUMMTProcessor
from ..runtime.devices import choose_device, fast_dtype, has_int8
from ..runtime.saved_files import naming_damaged_files
from ..runtime.workers import WIDE

logger = logging.getLogger(__name__)


def load_for_translating(
    path: str | Path, device: str | torch.device | None = None, dtype: Any = None
) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
    """The model and its processor.

    Args:
        path: The folder or Hub id of a model, or of a PEFT adapter for one.
        device: By default, the best that there is.
        dtype: A floating-point type or "int8". By default, the fastest for the model on the device.
    """
    path = check_model(path)
    device = choose_device(device)
    base = _base_model(path)
    uses_int8 = dtype in ("int8", torch.int8)
    if dtype is None:
        dtype, uses_int8 = fastest_precision(device, VPUMMTConfig.from_pretrained(base).d_model)
    elif uses_int8:
        dtype = torch.float
        uses_int8 = has_int8(device)
        if not uses_int8:
            logger.warning(f"This torch has no int8 products on {device}, so the model runs in float32.")
    model, processor = _load(path, base, dtype)
    model.to(device)
    return quantize(model) if uses_int8 else model, processor


def fastest_precision(device: torch.device, width: int) -> tuple[torch.dtype, bool]:
    """A floating-point type, and whether the large products are in int8, which is twice as fast as bfloat16.

    Args:
        device: Where to compute.
        width: The model's `d_model`.
    """
    floating = fast_dtype(device)
    if torch.cpu.get_capabilities().get("amx_bf16") or not has_int8(device):  # Beside AMX's products, rounding is slow.
        return floating, False
    return (torch.float if width >= WIDE else floating), True  # A wide model has no small products.


def check_model(path: str | Path) -> str:
    """Give a plain message for a mistyped folder, which transformers would take for a Hub id.

    Args:
        path: A folder or a Hub id.
    """
    if _is_mistyped(path):
        raise InputError(f"{path}: holds no finished model; name the --out folder of `vpummt train`, or a Hub id")
    return str(path)


def _is_mistyped(path: str | Path) -> bool:
    folder = Path(path)
    looks_local = folder.exists() or folder.parent.is_dir() or len(folder.parts) > 2
    return looks_local and not any((folder / name).is_file() for name in (CONFIG_NAME, ADAPTER_CONFIG_NAME))


def _base_model(path: str) -> str:
    """The model that an adapter is for, or the model itself."""
    adapter_config = find_adapter_config_file(path)
    if adapter_config is None:
        return path
    if not importlib.util.find_spec("peft"):
        raise InputError(f"{path}: holds an adapter, which needs PEFT; run: pip install peft")
    with naming_damaged_files(path):
        base = json.loads(Path(adapter_config).read_bytes())["base_model_name_or_path"]
    if not base or _is_mistyped(base):
        raise InputError(
            f"{adapter_config}: its base model {base!r} is not to be found from here; "
            "set base_model_name_or_path to that model's full path or Hub id"
        )
    return base


def _load(path: str, base: str, dtype: Any) -> tuple[VPUMMTForConditionalGeneration, VPUMMTProcessor]:
    model = VPUMMTForConditionalGeneration.from_pretrained(base, dtype=dtype)
    if base == path:
        return model, VPUMMTProcessor.from_pretrained(path)
    from peft import PeftModel

    with naming_damaged_files(path):
        merged = PeftModel.from_pretrained(model, path, torch_device="cpu").merge_and_unload()
    return merged, VPUMMTProcessor.from_pretrained(path if Path(path, PROCESSOR_NAME).is_file() else base)
