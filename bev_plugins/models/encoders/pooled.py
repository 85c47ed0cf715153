"""A ground net for any number of cameras, in any order."""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn

from ...registry import MODELS
from .residual import ResidualConvs


@MODELS.register_module()
class PooledGroundNet(nn.Module):
    """Reads each view's column of planes, pools over the views that see the cell, then convolves.

    Args:
        view_channels: The width of what one view says about one cell.
        dilations: One residual 3 x 3 convolution for each.
    """

    def __init__(
        self,
        in_channels: int,
        view_channels: int = 32,
        channels: int = 48,
        dilations: Sequence[int] = (1, 2, 4, 1),
    ) -> None:
        super().__init__()
        self.out_channels = channels
        self.per_view = ConvModule(in_channels, view_channels, 1)
        self.joint = ConvModule(2 * view_channels, channels, 1)
        self.blocks = ResidualConvs(channels, dilations)

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        ground = self.joint(torch.stack([self._pool(*sample) for sample in samples]).permute(0, 3, 1, 2))
        return self.blocks(ground)

    def _pool(self, maps: Tensor, visible: Tensor) -> Tensor:
        """(rows, columns, 2 * view_channels): the mean and the maximum."""
        views = self.per_view(maps).permute(0, 2, 3, 1)
        seen = visible.permute(0, 2, 3, 1).to(views.dtype)
        views = views * seen  # after a ReLU, zero never wins the maximum
        mean = views.sum(0) / seen.sum(0).clamp(min=1)
        return torch.cat([mean.to(views.dtype), views.amax(0)], -1)
