"""Pretrained weights: where their file is, and loading them into a backbone."""

from pathlib import Path
from typing import Any

from torch import nn

from ...errors import InputError
from ...registry import WEIGHT_INITIALIZERS
from ..weights import load_strictly, read_weights_file

HUB_SCHEME = "hf://"
BY_HAND = (
    "add --cfg-options model.backbone.init_cfg.checkpoint=FILE "
    "(for a pose network's, model.pose_net.backbone.init_cfg.checkpoint)"
)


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
