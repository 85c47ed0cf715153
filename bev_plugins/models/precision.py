"""Which number format the networks run in. Geometry, targets, losses and decoding never use it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

PRECISIONS = ("auto", "bfloat16", "float32")


@cache
def has_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bfloat16. PyTorch's emulation of it is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device_type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def default_device() -> str:
    """Never Apple's MPS, which has no float64."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def device_name() -> str:
    return (
        torch.cuda.get_device_name()
        if torch.cuda.is_available()
        else f"{torch.get_num_threads()} CPU threads"
    )


def in_bfloat16(precision: str, device_type: str) -> bool:
    """Where that is asked for, or pays."""
    return precision == "bfloat16" or (precision == "auto" and has_bfloat16(device_type))


def breaks_cpu_bfloat16(network: torch.nn.Module) -> bool:
    """Whether it has a dilated convolution whose inputs end in a part of a block of 16 channels.

    oneDNN, as of PyTorch 2.13, gives such a layer wrong weight gradients in bfloat16, or crashes.
    """
    convs = (layer for layer in network.modules() if isinstance(layer, torch.nn.Conv2d))
    widths = (conv.in_channels // conv.groups for conv in convs if max(conv.dilation) > 1)
    return any(width > 16 and width % 16 for width in widths)


def network_precision(precision: str, device: torch.device) -> AbstractContextManager[object]:
    """Autocast if `in_bfloat16`. Otherwise the caller's precision holds."""
    if in_bfloat16(precision, device.type):
        return torch.autocast(device.type, torch.bfloat16)
    return nullcontext()


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, enabled=False)


def precision_of(features: torch.Tensor) -> AbstractContextManager[object]:
    """Runs layers in the format that the features already have."""
    if features.dtype == torch.float32:
        return full_precision(features.device)
    return torch.autocast(features.device.type, features.dtype)
