"""Image features, carried onto level planes above the ground."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError
from ...geometry import Ground, GroundGrid
from ...registry import MODELS
from ...structures import View
from .sampling import sampling_grid


@MODELS.register_module()
class StackedHomography(nn.Module):
    """Samples an equal share of the channels on each plane, through the camera, its lens and `ori2input`.

    Args:
        heights: The planes, in metres.
        cell: The width of a map cell, in metres.
        plane_conv: Follows the warp with a 3 x 3 convolution for each plane, as the authors' code does.
        sum_planes: Adds the planes up, as SHOT does, instead of concatenating them.
    """

    def __init__(
        self,
        in_channels: int,
        heights: Sequence[float],
        cell: float = 0.1,
        plane_conv: bool = False,
        sum_planes: bool = False,
    ) -> None:
        super().__init__()
        if not cell > 0:
            raise InputError(f"The view transformer's cell is {cell}. Make it positive, in metres.")
        if in_channels % len(heights):
            raise InputError(
                f"{in_channels} channels do not divide among {len(heights)} heights. Change either."
            )
        self.heights, self.cell, self.sum_planes = tuple(heights), cell, sum_planes
        self.out_channels = in_channels // len(heights) if sum_planes else in_channels
        self.plane_conv = (
            nn.Conv2d(in_channels, in_channels, 3, padding=1, groups=len(heights))
            if plane_conv
            else nn.Identity()
        )

    def grid(self, ground: Ground) -> GroundGrid:
        return GroundGrid(ground, self.cell)

    def forward(self, features: Tensor, views: tuple[View, ...], ground: Ground) -> tuple[Tensor, Tensor]:
        """Warps one sample's (V, D * K, h, w) features.

        Returns:
            (V, out_channels, rows, columns) maps, and (V, 1, rows, columns): whether any plane is in view.
        """
        coordinates, visible = sampling_grid(views, self.grid(ground), self.heights, features.device)
        planes = features.to(torch.float32, memory_format=torch.contiguous_format)
        planes = planes.reshape(len(views) * len(self.heights), -1, *features.shape[2:])
        warped = functional.grid_sample(planes, coordinates.flatten(0, 1), align_corners=False)
        warped = warped.reshape(len(views), -1, *warped.shape[2:])
        maps = self.plane_conv(warped.to(features.dtype).contiguous(memory_format=torch.channels_last))
        if self.sum_planes:
            maps = reduce(torch.add, maps.split(self.out_channels, 1))
        return maps, visible.any(1, keepdim=True)
