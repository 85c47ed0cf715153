"""Points as targets on a batch of maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ..precision import full_precision

PRIOR_LOGIT = -2.19  # a score of 0.1


class OutputConv(nn.Conv2d):
    """A 1 x 1 convolution in float32: bfloat16 logits would tie neighbouring cells."""

    def __init__(self, in_channels: int, out_channels: int, bias: float = 0.0) -> None:
        super().__init__(in_channels, out_channels, 1)
        assert self.bias is not None
        nn.init.constant_(self.bias, bias)

    def forward(self, features: Tensor) -> Tensor:
        with full_precision(features.device):
            return super().forward(features.float())


@dataclass(frozen=True)
class Peaks:
    """Points on (B, H, W) maps. A point's cell is its floor. Points off the map are passed over.

    Attributes:
        maps: (N,) the map that each point is on.
        points: (N, 2) as (column, row).
    """

    maps: np.ndarray
    points: np.ndarray
    shape: tuple[int, ...]

    @classmethod
    def of(cls, per_map: Sequence[np.ndarray], shape: tuple[int, ...]) -> Self:
        """From each map's (N, 2) points."""
        return cls(
            np.repeat(np.arange(len(per_map)), list(map(len, per_map))), np.concatenate(per_map), shape
        )

    def heatmap(self, sigma: float, device: torch.device) -> Tensor:
        """(B, H, W) Gaussians of height 1, cut to a square at 3 `sigma` cells. Overlaps take the maximum."""
        return self._gaussians(sigma, 3, np.maximum).to(device)

    def density(self, sigma: float, device: torch.device) -> Tensor:
        """(B, H, W) Gaussians of height 1, cut only at 6 `sigma` cells. Overlaps add."""
        return self._gaussians(sigma, 6, np.add).to(device)

    def offset_loss(self, offsets: Tensor, radius: int = 0) -> Tensor:
        """L1 between (B, 2, H, W) offsets and the way to the point, at cells within `radius` of its own."""
        owners, cells, index = self._windows(radius)
        return _l1_at(offsets, index, self.points[owners] - cells)

    def value_loss(self, predicted: Tensor, values: np.ndarray) -> Tensor:
        """L1 between (B, C, H, W) predictions and (N, C) values, at the points' cells."""
        owners, _, index = self._windows(0)
        return _l1_at(predicted, index, values[owners])

    def _gaussians(self, sigma: float, reach: int, overlap: np.ufunc) -> Tensor:
        owners, cells, index = self._windows(int(reach * sigma + 1e-6))
        distance2 = np.square(cells - np.floor(self.points[owners])).sum(1)
        target = np.zeros(self.shape, np.float32)
        overlap.at(target.reshape(-1), index, np.exp(-distance2 / (2 * sigma**2)).astype(np.float32))
        return torch.from_numpy(target)

    def _windows(self, radius: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells of a square around each point: whose (M,), where (M, 2), and their flat index (M,)."""
        _, height, width = self.shape
        steps = np.arange(-radius, radius + 1)
        on_map = np.flatnonzero(((self.points >= 0) & (self.points < (width, height))).all(1))
        square = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
        cells = self.points[on_map, None].astype(np.int64) + square
        inside = ((cells >= 0) & (cells < (width, height))).all(2)
        owners, cells = on_map[np.nonzero(inside)[0]], cells[inside]
        return owners, cells, (self.maps[owners] * height + cells[:, 1]) * width + cells[:, 0]


def _l1_at(predicted: Tensor, index: np.ndarray, wanted: np.ndarray) -> Tensor:
    cells = predicted.permute(0, 2, 3, 1).flatten(0, 2)
    picked = cells.index_select(0, torch.from_numpy(index).to(cells.device))
    return (picked - torch.from_numpy(wanted).to(picked)).abs().sum() / max(wanted.size, 1)
