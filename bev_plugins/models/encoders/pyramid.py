"""Ever coarser maps, for networks that reason about the whole picture."""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn


class PlacedPyramid(nn.ModuleList):
    """A strided convolution for each of `channels`. Each is told where its pixels are in the image."""

    def __init__(self, in_channels: int, channels: Sequence[int]) -> None:
        super().__init__(
            ConvModule(before + 2, after, 3, stride=2, padding=1, norm_cfg={"type": "BN"})
            for before, after in zip([in_channels, *channels], channels, strict=False)
        )

    def forward(self, features: Tensor) -> list[Tensor]:
        """The (B, C, h, w) features, then each coarser map."""
        levels = [features]
        for conv in self:
            maps = levels[-1].permute(0, 2, 3, 1)
            axes = (torch.linspace(-1, 1, count, device=maps.device) for count in maps.shape[1:3])
            places = torch.stack(torch.meshgrid(*axes, indexing="ij"), 2).to(maps.dtype)
            levels.append(
                conv(torch.cat([maps, places.expand(len(maps), -1, -1, -1)], 3).permute(0, 3, 1, 2))
            )
        return levels
