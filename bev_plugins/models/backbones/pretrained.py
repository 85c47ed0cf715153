"""Pretrained weights: where their file is, and loading them into a backbone."""

from pathlib import Path

from torch import nn

from ...errors import InputError
from ...registry import WEIGHT_INITIALIZERS
from ..weights import load_strictly, read_weights_file

HUB_SCHEME = "hf://"
BY_HAND = (
    "add --cfg-options model.backbone.init_cfg.checkpoint=FILE "
    "(for a pose network's, model.pose_net.backbone.init_cfg.checkpoint)"
)


def find_weights(checkpoint: str, mend: str) -> Path:
    """The file that `hf://OWNER/NAME` or a path names. `mend` says how to supply one without the network."""
    if not checkpoint.startswith(HUB_SCHEME):
        return Path(checkpoint).expanduser()
    from huggingface_hub import hf_hub_download

    repository = checkpoint.removeprefix(HUB_SCHEME)
    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the client's errors share no base class
        raise InputError(
            f"Cannot download {checkpoint} ({type(error).__name__}). Fetch model.safetensors from "
            f"huggingface.co/{repository}, and {mend}."
        ) from None


@WEIGHT_INITIALIZERS.register_module()
class PretrainedBackbone:
    """An `init_cfg` that refuses weights that do not fit, where MMEngine's `Pretrained` only warns.

    Args:
        checkpoint: `hf://OWNER/NAME` on Hugging Face, or a local `.safetensors` or `.pth` file.
        prefix: Loads only the weights under this name, as "pose_net" from a whole model's file.
    """

    def __init__(self, checkpoint: str, prefix: str | None = None) -> None:
        self.checkpoint, self.prefix = checkpoint, prefix

    def __call__(self, backbone: nn.Module) -> None:
        path = find_weights(self.checkpoint, BY_HAND)
        weights = read_weights_file(path)
        weights = weights.get("state_dict", weights)
        if self.prefix:
            start = f"{self.prefix}."
            weights = {
                key.removeprefix(start): value for key, value in weights.items() if key.startswith(start)
            }
        load_strictly(backbone, weights, self.checkpoint, spare=True)
