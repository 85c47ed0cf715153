"""ImageNet weights for a backbone."""

from pathlib import Path

from torch import nn

from ...errors import InputError
from ...registry import WEIGHT_INITIALIZERS
from ..weights import load_strictly, read_weights_file

HUB_SCHEME = "hf://"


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
        weights = read_weights_file(self._local_path())
        weights = weights.get("state_dict", weights)
        if self.prefix:
            start = f"{self.prefix}."
            weights = {
                key.removeprefix(start): value for key, value in weights.items() if key.startswith(start)
            }
        load_strictly(backbone, weights, self.checkpoint, spare=True)

    def _local_path(self) -> Path:
        if not self.checkpoint.startswith(HUB_SCHEME):
            return Path(self.checkpoint).expanduser()
        from huggingface_hub import hf_hub_download

        repository = self.checkpoint.removeprefix(HUB_SCHEME)
        try:
            return Path(hf_hub_download(repository, "model.safetensors"))
        except Exception as error:  # the client's errors share no base class
            raise InputError(
                f"Cannot download {self.checkpoint} ({type(error).__name__}). Fetch model.safetensors from "
                f"huggingface.co/{repository}, and set that backbone's init_cfg.checkpoint=FILE."
            ) from None
