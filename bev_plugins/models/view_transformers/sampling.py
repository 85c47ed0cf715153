"""Where the ground lies in each view. Composed in float64, kept in float32, and cached.

The arithmetic on tensors is element-wise, so that neither autocast nor TF32 can round it.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...geometry import Camera, GroundGrid, View, inside_image

OUTSIDE = -3.0  # a grid_sample coordinate that reads only zeros, even from a map of one pixel


@lru_cache(maxsize=2)
@torch.inference_mode(False)
def sampling_grid(
    views: tuple[View, ...], grid: GroundGrid, heights: tuple[float, ...], device: torch.device
) -> tuple[Tensor, Tensor]:
    """For each view, plane and cell: where `grid_sample` reads, and whether the view shows that point.

    Returns:
        (V, D, rows, columns, 2) coordinates from -1 to 1, and (V, D, rows, columns) booleans.
    """
    pixels = torch.stack([_plane_pixels(view.camera, grid, heights, device) for view in views])
    ori2unit = np.stack([view.unit_matrix()[:2] for view in views])
    terms = torch.from_numpy(ori2unit).float().to(device)[..., None, None, None]
    coordinates = terms[:, :, 0] * pixels[:, :1] + terms[:, :, 1] * pixels[:, 1:] + terms[:, :, 2]
    x, y = coordinates.unbind(1)
    visible = torch.maximum(x.abs(), y.abs()) <= 1
    return torch.stack([x.where(visible, OUTSIDE), y.where(visible, OUTSIDE)], -1), visible


def sample_planes(features: Tensor, coordinates: Tensor) -> Tensor:
    """(V, D * K, rows, columns) channels-last: K channels of (V, D * K, h, w) features on each plane."""
    planes = features.to(torch.float32, memory_format=torch.contiguous_format)
    planes = planes.reshape(coordinates.shape[:2].numel(), -1, *features.shape[2:])
    warped = functional.grid_sample(planes, coordinates.flatten(0, 1), align_corners=False)
    warped = warped.reshape(len(features), -1, *warped.shape[2:])
    return warped.to(features.dtype).contiguous(memory_format=torch.channels_last)


@lru_cache(maxsize=128)
def _plane_pixels(
    camera: Camera, grid: GroundGrid, heights: tuple[float, ...], device: torch.device
) -> Tensor:
    """(2, D, rows, columns) original pixels of the cells' centres; NaN where the camera does not see them."""
    centres = grid.centres()
    planes = [camera.project_plane(centres, height) for height in heights]
    pixels = np.stack([np.where(seen[..., None], plane, np.nan) for plane, seen in planes])
    return torch.from_numpy(np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")).to(device)


@lru_cache(maxsize=2)
@torch.inference_mode(False)
def content_mask(views: tuple[View, ...], size: tuple[int, int], device: torch.device) -> Tensor:
    """(V, 1, h, w): which pixels of feature maps of `size` (h, w) show the picture, and not padding."""
    masks = [inside_image(view.resized(size).original_pixels(), view.camera.size) for view in views]
    return torch.from_numpy(np.stack(masks)[:, None]).to(device)
