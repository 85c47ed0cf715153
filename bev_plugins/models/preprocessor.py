"""From a loaded batch to the network's input."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from ..registry import MODELS

IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


@MODELS.register_module()
class ViewPreprocessor(BaseDataPreprocessor):
    """Moves uint8 images to the device and normalises them there. The samples stay on the host.

    The views of all samples are folded into one channels-last (views, 3, H, W) tensor, so samples may
    have different numbers of cameras. `mean` and `std` are RGB, from 0 to 255.
    """

    gain: Tensor
    bias: Tensor

    def __init__(
        self,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> None:
        super().__init__()
        gain = 1 / torch.tensor(std)
        self.register_buffer("gain", gain, persistent=False)
        self.register_buffer("bias", -torch.tensor(mean) * gain, persistent=False)

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        stacks = [views.to(self.device, non_blocking=True) for views in data["inputs"]]
        return {"inputs": self.normalise(torch.cat(stacks)), "data_samples": data["data_samples"]}

    def normalise(self, images: Tensor) -> Tensor:
        """Float32, from (views, 3, H, W) uint8."""
        # Whole rows at a time: broadcasting over three channels would defeat vectorisation.
        rows, width = images.permute(0, 2, 3, 1).flatten(2).float(), images.shape[-1]
        rows = torch.addcmul(self.bias.repeat(width), rows, self.gain.repeat(width))
        return rows.unflatten(2, (width, 3)).permute(0, 3, 1, 2)
