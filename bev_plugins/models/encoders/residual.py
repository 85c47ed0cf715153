"""Residual convolutions, on the ground or in the image."""

from collections.abc import Sequence
from typing import Any

from mmcv.cnn import ConvModule
from torch import Tensor, nn

from ...registry import MODELS


@MODELS.register_module()
class ResidualConvs(nn.ModuleList):
    """One residual 3 x 3 convolution for each of `dilations`. It keeps a (B, C, h, w) map's shape."""

    def __init__(
        self, in_channels: int, dilations: Sequence[int], norm_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(
            ConvModule(in_channels, in_channels, 3, padding=dilation, dilation=dilation, norm_cfg=norm_cfg)
            for dilation in dilations
        )
        self.out_channels = in_channels

    def forward(self, features: Tensor) -> Tensor:
        for block in self:
            features = features + block(features)
        return features
