"""Image features, carried onto level planes above the ground."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn

from ...errors import InputError
from ...geometry import Ground, GroundGrid, View
from ...limits import MOST_GROUND_CELLS
from ...registry import MODELS
from .sampling import sample_planes, sampling_grid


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
        self.sample = sample_planes
        self.plane_conv = (
            nn.Conv2d(in_channels, in_channels, 3, padding=1, groups=len(heights))
            if plane_conv
            else nn.Identity()
        )

    def grid(self, ground: Ground) -> GroundGrid:
        grid = GroundGrid(ground, self.cell)
        if min(grid.shape) < 1 or math.prod(grid.shape) > MOST_GROUND_CELLS:
            raise InputError(
                f"The ground has {grid.shape[1]:,} x {grid.shape[0]:,} cells of {self.cell} m, and the limit "
                f"is {MOST_GROUND_CELLS:,}. Is it in centimetres? Give only the watched area, in metres."
            )
        return grid

    def locate(self, views: tuple[View, ...], ground: Ground, device: torch.device) -> tuple[Tensor, Tensor]:
        """The `coordinates` and `visible` that `forward` takes."""
        return sampling_grid(views, self.grid(ground), self.heights, device)

    def forward(self, features: Tensor, coordinates: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
        """Warps (V, D * K, h, w) features.

        Returns:
            (V, out_channels, rows, columns) maps, and (V, 1, rows, columns): whether any plane is in view.
        """
        maps = self.plane_conv(self.sample(features, coordinates))
        if self.sum_planes:
            maps = reduce(torch.add, maps.split(self.out_channels, 1))
        return maps, visible.any(1, keepdim=True)
