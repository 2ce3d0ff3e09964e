"""The number format that training computes in."""

import torch
from accelerate import Accelerator

from ..runtime.devices import fast_dtype
from .arguments import VPUMMTTrainingArguments


def autocast(args: VPUMMTTrainingArguments) -> torch.autocast:
    """Mixed precision for all that training computes. Accelerate's own would cover `forward` but not generation.

    Args:
        args: They, or the launcher, may ask for a format. Otherwise it is the device's fastest.
    """
    if args.mixed_precision == "fp16":
        return torch.autocast(args.device.type, torch.float16)
    is_fast = args.mixed_precision == "bf16" or fast_dtype(args.device) == torch.bfloat16
    return torch.autocast(args.device.type, torch.bfloat16, enabled=is_fast if args.bf16 is None else args.bf16)


def ensure_scaler(accelerator: Accelerator, args: VPUMMTTrainingArguments) -> None:
    """Scale the loss under fp16, even on a CPU, where Accelerate does not.

    Args:
        accelerator: The trainer's.
        args: The run's.
    """
    if args.mixed_precision == "fp16" and accelerator.scaler is None:
        accelerator.scaler = torch.amp.GradScaler(args.device.type)
        accelerator.native_amp = True
