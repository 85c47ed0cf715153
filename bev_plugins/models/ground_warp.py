"""Between one camera's image and a map of the ground, in both directions.

The map is drawn as BEV-Net's is, with x up and y to the left. Its points are (across, down), from 0 to 1.
The map of a flipped view is flipped too. Otherwise the warp would undo that augmentation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry import Ground, View, apply_affine
from ..registry import MODELS
from .precision import full_precision
from .stacked_homography import OUTSIDE


def ground_to_map(positions: np.ndarray, ground: Ground, view: View) -> np.ndarray:
    """(..., 2) metres to the points of the view's map."""
    return _flipped_with(view, ((ground.high - positions) / (ground.high - ground.low))[..., ::-1])


def map_to_ground(points: np.ndarray, ground: Ground, view: View) -> np.ndarray:
    return ground.high - _flipped_with(view, points)[..., ::-1] * (ground.high - ground.low)


def _is_flipped(view: View) -> bool:
    return bool(np.linalg.det(view.ori2input) < 0)


def _flipped_with(view: View, points: np.ndarray) -> np.ndarray:
    return points * (-1, 1) + (1, 0) if _is_flipped(view) else points


def _cell_centres(size: Sequence[int]) -> np.ndarray:
    """(h, w, 2) from 0 to 1."""
    return np.stack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in size[::-1])), -1)


@dataclass(frozen=True)
class Warp:
    """(B, h, w, 2) `grid_sample` coordinates: of map cells in the image, and of image cells on the map."""

    in_image: Tensor
    on_map: Tensor

    def to_map(self, features: Tensor) -> Tensor:
        return _sample(features, self.in_image)

    def to_image(self, features: Tensor) -> Tensor:
        return _sample(features, self.on_map)

    @property
    def mapped(self) -> Tensor:
        """(B, 1, h, w): which image cells lie on the map."""
        return (self.on_map.abs().amax(3) <= 1)[:, None]


def _sample(features: Tensor, coordinates: Tensor) -> Tensor:
    sampled = functional.grid_sample(features.float().contiguous(), coordinates, align_corners=False)
    return sampled.to(features.dtype).contiguous(memory_format=torch.channels_last)


@MODELS.register_module()
class GroundWarp(nn.Module):
    """`size` is the map's (h, w); by default that of the image features."""

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        super().__init__()
        self.size = size

    def given(
        self, size: Sequence[int], views: Sequence[View], grounds: Sequence[Ground], device: torch.device
    ) -> Warp:
        """From features of `size` (h, w), through each view's own camera and lens, to its ground area."""
        sizes = tuple(size), tuple(self.size or size)
        grids = [_calibrated_grids(view, ground, *sizes) for view, ground in zip(views, grounds, strict=True)]
        return Warp(*(torch.from_numpy(np.stack(each)).to(device) for each in zip(*grids, strict=True)))

    def predicted(self, features: Tensor, views: Sequence[View], pitch: Tensor) -> Warp:
        """Through cameras of (B,) pitch, differentiably, to a map of their `bev_window`.

        It uses only the views' intrinsics. The height scales window and ground alike, and drops out.
        """
        ideal2input = np.stack([view.unit_matrix() @ view.camera.cam2img for view in views])
        half = np.array([np.divide(view.camera.size[::-1], 2 * view.camera.cam2img[1, 1]) for view in views])
        half[[_is_flipped(view) for view in views], 0] *= -1
        with full_precision(pitch.device):
            pitch = pitch.double()
            across, down = pitch.new_tensor(half).T
            sin, cos, zero = pitch.sin(), pitch.cos(), torch.zeros_like(pitch)
            # From the map's -1..1 to camera axes, in units of the distance along the optical axis.
            scale = 1 / (down * cos + sin)
            x, y = (across * scale, zero, zero), (zero, down * scale * sin, zero)
            rows = [*x, *y, zero, -down * scale * cos, zero + 1]
            map2input = pitch.new_tensor(ideal2input) @ torch.stack(rows, 1).view(-1, 3, 3)
            return Warp(
                _through(map2input, self.size or features.shape[2:]),
                _through(torch.linalg.inv_ex(map2input).inverse, features.shape[2:]),
            )


def _through(homographies: Tensor, size: Sequence[int]) -> Tensor:
    """Where (B, 3, 3) homographies between -1..1 squares send the cells of an (h, w) map."""
    centres = functional.pad(homographies.new_tensor(2 * _cell_centres(size) - 1), (0, 1), value=1)
    mapped = torch.einsum("bij,hwj->bhwi", homographies, centres)
    coordinates = mapped[..., :2] / mapped[..., 2:].clamp(min=1e-6)
    seen = (mapped[..., 2:] > 1e-6) & (coordinates.abs().amax(3, keepdim=True) <= 1)
    return coordinates.where(seen, OUTSIDE).float()


@lru_cache(maxsize=8)
def _calibrated_grids(
    view: View, ground: Ground, image_size: tuple[int, ...], map_size: tuple[int, ...]
) -> tuple[np.ndarray, ...]:
    pixels, seen = view.camera.project_plane(map_to_ground(_cell_centres(map_size), ground, view))
    in_image = np.where(seen[..., None], apply_affine(view.unit_matrix(), pixels), np.nan)
    shown = apply_affine(np.linalg.inv(view.unit_matrix()), 2 * _cell_centres(image_size) - 1)
    on_map = 2 * ground_to_map(view.camera.to_plane(shown), ground, view) - 1
    return tuple(
        np.where(np.abs(grid).max(2, keepdims=True) <= 1, grid, OUTSIDE).astype(np.float32)
        for grid in (in_image, on_map)
    )


def _mlp(width: int, hidden: int) -> nn.Module:
    """Its output starts at zero, so that the BEV branch at first adds nothing to the image branch."""
    last = nn.Linear(hidden, width)
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(inplace=True), last)


@MODELS.register_module()
class WarpFusion(nn.Module):
    """Section 3.2: warps the BEV encoding back into the image, and passes each position through an MLP."""

    def __init__(self, in_channels: int, hidden: int) -> None:
        super().__init__()
        self.mlp = _mlp(in_channels, hidden)

    def forward(self, encoded: Tensor, warp: Warp) -> Tensor:
        """From the (B, C, rows, columns) map to the image's (B, C, h, w); zero beyond the map."""
        return self.mlp(warp.to_image(encoded).permute(0, 2, 3, 1)).permute(0, 3, 1, 2) * warp.mapped


@MODELS.register_module()
class TokenFusion(nn.Module):
    """An MLP across the positions, which ignores the camera. Map and image must both have `num_tokens`."""

    def __init__(self, in_channels: int, hidden: int, num_tokens: int) -> None:
        super().__init__()
        self.mlp = _mlp(num_tokens, hidden)

    def forward(self, encoded: Tensor, warp: Warp) -> Tensor:
        return self.mlp(encoded.flatten(2)).unflatten(2, warp.on_map.shape[1:3])
