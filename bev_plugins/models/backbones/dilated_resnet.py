"""The backbone of MVDet's family."""

from collections.abc import Sequence
from typing import Any

from ...registry import MODELS

from mmdet.models.backbones import ResNet  # isort: skip


@MODELS.register_module()
class DilatedResNet(ResNet):
    """ResNet-18 or -34 at stride 8, dilated as the authors' code does it.

    Their dilation starts one block later than MMDetection's: `block_dilations` gives it for the first
    convolution of each block of stages 3 and 4.
    """

    def __init__(self, depth: int = 18, block_dilations: Sequence[int] = (1, 2, 2, 4), **kwargs: Any) -> None:
        super().__init__(depth, strides=(1, 2, 1, 1), out_indices=(3,), **kwargs)
        for block, dilation in zip([*self.layer3, *self.layer4], block_dilations, strict=True):
            block.conv1.dilation = block.conv1.padding = (dilation, dilation)
