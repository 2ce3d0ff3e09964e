"""Where to compute, and in what precision."""

import ctypes
import platform

import torch

from ..errors import InputError
from .int8 import int8_works

# From malloc.h.
M_TRIM_THRESHOLD = -1
M_TOP_PAD = -2
M_MMAP_THRESHOLD = -3


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device to compute on.

    Args:
        name: Such as "cpu", "cuda:1" or "mps". By default, the accelerator if one works, or else the CPU.
    """
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError):  # Torch's backends differ in how they say no.
        choices = dict.fromkeys([choose_device().type, "cpu"])
        raise InputError(f"the device {name} is not available; choose {' or '.join(choices)}") from None
    return torch.device(name)


def has_int8(device: torch.device | str) -> bool:
    """Whether products in int8 work there: on an x86 CPU with AVX2, if this torch has the operators.

    Args:
        device: Where to compute.
    """
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return torch.device(device).type == "cpu" and is_x86 and torch.backends.mkldnn.is_available() and int8_works()


def fast_dtype(device: torch.device | str) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Emulated, it is slower than float32.

    Args:
        device: Where to compute.
    """
    match torch.device(device).type:
        case "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        case "cpu":
            native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))
        case _:
            native = False
    return torch.bfloat16 if native else torch.float32


def keep_freed_memory() -> None:
    """For the rest of the process. Otherwise glibc gives each step's memory back, and the next faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in (M_TRIM_THRESHOLD, 2**31 - 1), (M_TOP_PAD, 2**27), (M_MMAP_THRESHOLD, 2**25):
            ctypes.CDLL(None).mallopt(option, size)
