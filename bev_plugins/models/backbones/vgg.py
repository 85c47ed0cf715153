"""The backbone of BEV-Net's pose network."""

from typing import Any

from mmcv.cnn import VGG
from mmengine.model import BaseModule
from torch import Tensor

from ...registry import MODELS


@MODELS.register_module()
class VGGFeatures(BaseModule):
    """VGG's convolutions, with the last pooling: 512 channels at stride 32."""

    def __init__(self, depth: int = 16, with_bn: bool = False, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        self.features = VGG(depth, with_bn).features

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.features(images),)
