"""Reading weights without running code, and loading them without a silent mismatch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import InputError


def read_weights_file(path: Path) -> dict[str, Any]:
    """The tensors and plain data in a `.pth` or `.safetensors` file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of the weights, such as W/model.pth.")
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception:  # a damaged pickle can raise anything
        raise InputError(
            f"{path} is damaged, or holds more than tensors and plain data. Copy or save it again."
        ) from None


def load_strictly(module: nn.Module, weights: Mapping[str, Any], source: object) -> None:
    """The weights must be those of the module, no fewer and no more."""
    wanted = module.state_dict()
    faults = [f"it has no {key}" for key in wanted if key not in weights and "num_batches" not in key]
    faults += [
        f"its {key} is {tuple(getattr(weights[key], 'shape', ()))}, not {tuple(tensor.shape)}"
        for key, tensor in wanted.items()
        if key in weights and getattr(weights[key], "shape", None) != tensor.shape
    ]
    faults += [
        f"this model has no {key}" for key in weights if key not in wanted and "num_batches" not in key
    ]
    if faults:
        raise InputError(
            f"{source} holds another model's weights: {faults[0]} ({len(faults)} differences). "
            "Use the config that it was made with."
        )
    module.load_state_dict(weights, strict=False)
