"""Finding weights, reading them without running code, and loading them without a silent mismatch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import InputError
from ..registry import WEIGHT_INITIALIZERS
from .legacy_weights import MAGIC, read_legacy_weights

HUB_SCHEME = "hf://"
BY_HAND = (
    "add --cfg-options model.backbone.init_cfg.checkpoint=FILE "
    "(for a pose network's, model.pose_net.backbone.init_cfg.checkpoint)"
)


def read_weights_file(path: Path) -> dict[str, Any]:
    """The tensors and plain data in a `.pth` or `.safetensors` file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of the weights, such as W/model.pth.")
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        with path.open("rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                return dict(read_legacy_weights(file))
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception:  # a damaged pickle can raise anything
        raise InputError(
            f"{path} is damaged, or holds more than tensors and plain data. Copy or save it again."
        ) from None


def differences(module: nn.Module, weights: Mapping[str, Any]) -> list[str]:
    """What keeps the weights from being those of the module, no fewer and no more."""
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
    return faults


def load_strictly(module: nn.Module, weights: Mapping[str, Any], source: object) -> None:
    if faults := differences(module, weights):
        raise InputError(
            f"{source} holds another model's weights: {faults[0]} ({len(faults)} differences). "
            "Use the config that it was made with."
        )
    module.load_state_dict(weights, strict=False)


def load_what_fits(module: nn.Module, weights: Mapping[str, Any], source: object) -> list[str]:
    """Loads the layers whose weights all have the same names and shapes. Returns the `differences`."""
    wanted = {key: tensor for key, tensor in module.state_dict().items() if "num_batches" not in key}
    changed = {
        key.rpartition(".")[0]
        for key, tensor in wanted.items()
        if getattr(weights.get(key), "shape", None) != tensor.shape
    }
    fitting = {key: weights[key] for key in wanted if key.rpartition(".")[0] not in changed}
    if not fitting.keys() & dict(module.named_parameters()).keys():
        raise InputError(f"{source} has no layer of this model. Give another file, or leave out load_from.")
    module.load_state_dict(fitting, strict=False)
    return differences(module, weights)


def find_weights(checkpoint: str, fix: str) -> Path:
    """The file that `hf://OWNER/NAME[@REVISION]` or a path names. `fix` says how to supply one offline."""
    if not checkpoint.startswith(HUB_SCHEME):
        return Path(checkpoint).expanduser()
    from huggingface_hub import hf_hub_download

    repository, _, revision = checkpoint.removeprefix(HUB_SCHEME).partition("@")
    try:
        return Path(hf_hub_download(repository, "model.safetensors", revision=revision or None))
    except Exception as error:  # the client's errors share no base class
        raise InputError(
            f"Cannot download {checkpoint} ({type(error).__name__}). Fetch model.safetensors from "
            f"huggingface.co/{repository}, and {fix}."
        ) from None


@WEIGHT_INITIALIZERS.register_module()
class PretrainedBackbone:
    """An `init_cfg` that refuses weights that do not fit, where MMEngine's `Pretrained` only warns.

    The file may hold whole parts that the module lacks, such as a classifier or a later stage. Any
    `init_cfg` further inside the module is passed over, since these weights replace what it would set.

    Args:
        checkpoint: `hf://OWNER/NAME[@REVISION]` on Hugging Face, or a local `.safetensors` or `.pth` file.
        prefix: Loads only the weights under this name, as "pose_net" from a whole model's file.
    """

    def __init__(self, checkpoint: str, prefix: str | None = None) -> None:
        self.checkpoint, self.prefix = checkpoint, prefix

    def __call__(self, module: nn.Module) -> None:
        path = find_weights(self.checkpoint, BY_HAND)
        weights = read_weights_file(path)
        weights = weights.get("state_dict", weights)
        if self.prefix:
            start = f"{self.prefix}."
            weights = {
                key.removeprefix(start): value for key, value in weights.items() if key.startswith(start)
            }
        parts = {name for name, _ in module.named_children()} | module.state_dict().keys()
        used = {key: value for key, value in weights.items() if str(key).partition(".")[0] in parts}
        load_strictly(module, used, self.checkpoint)
        # MMEngine goes on to initialise each child, unless it is marked.
        layer: Any
        for layer in module.modules():
            if hasattr(layer, "init_weights"):
                layer.is_init = True
