"""Image features, carried onto level planes above the ground.

Where the ground lies in each view is composed in float64, kept in float32, and cached. The arithmetic on
tensors is element-wise, so that neither autocast nor TF32 can round it.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..geometry import Camera, Ground, GroundGrid, View, inside_image
from ..limits import MOST_GROUND_CELLS
from ..registry import MODELS

OUTSIDE = -3.0  # a grid_sample coordinate that reads only zeros, even from a map of one pixel
WARPS = ("exact", "released", "released_aligned")
CORNERS = torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]], dtype=torch.int32)


@MODELS.register_module()
class StackedHomography(nn.Module):
    """Samples an equal share of the channels on each plane, through the camera, its lens and `ori2input`.

    Args:
        heights: The planes, in metres.
        cell: The width of a map cell, in metres.
        plane_conv: Follows the warp with a 3 x 3 convolution for each plane, as the authors' code does.
        sum_planes: Adds the planes up, as SHOT does, instead of concatenating them.
        warp: "released" samples as the authors' code does, for their weights: at the cells' corners, with no
            lens, also behind the camera, and on kornia's scale without `align_corners`. "released_aligned"
            is the same with it.
    """

    def __init__(
        self,
        in_channels: int,
        heights: Sequence[float],
        cell: float = 0.1,
        plane_conv: bool = False,
        sum_planes: bool = False,
        warp: str = "exact",
    ) -> None:
        super().__init__()
        if warp not in WARPS:
            raise InputError(f"The view transformer's warp is '{warp}'. Make it one of {', '.join(WARPS)}.")
        if not cell > 0:
            raise InputError(f"The view transformer's cell is {cell}. Make it positive, in metres.")
        if in_channels % len(heights):
            raise InputError(
                f"{in_channels} channels do not divide among {len(heights)} heights. Change either."
            )
        self.heights, self.cell, self.sum_planes, self.warp = tuple(heights), cell, sum_planes, warp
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
        """The `coordinates` and `visible` that `forward` takes, for views of the features' size."""
        return sampling_grid(views, self.grid(ground), self.heights, self.warp, device)

    def forward(self, features: Tensor, coordinates: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
        """Warps (V, D * K, h, w) features.

        Returns:
            (V, out_channels, rows, columns) maps, and (V, 1, rows, columns): whether any plane is in view.
        """
        maps = self.plane_conv(self.sample(features, coordinates))
        if self.sum_planes:
            maps = reduce(torch.add, maps.split(self.out_channels, 1))
        return maps, visible.any(1, keepdim=True)


@lru_cache(maxsize=2)
@torch.inference_mode(False)
def sampling_grid(
    views: tuple[View, ...], grid: GroundGrid, heights: tuple[float, ...], warp: str, device: torch.device
) -> tuple[Tensor, Tensor]:
    """For each view, plane and cell: where `grid_sample` reads, and whether the view shows that point.

    Returns:
        (V, D, rows, columns, 2) coordinates from -1 to 1, and (V, D, rows, columns) booleans.
    """
    exact = warp == "exact"
    pixels = torch.stack([_plane_pixels(view.camera, grid, heights, exact, device) for view in views])
    ori2unit = np.stack(
        [(view.unit_matrix() if exact else _released_matrix(view, warp))[:2] for view in views]
    )
    terms = torch.from_numpy(ori2unit).float().to(device)[..., None, None, None]
    coordinates = terms[:, :, 0] * pixels[:, :1] + terms[:, :, 1] * pixels[:, 1:] + terms[:, :, 2]
    x, y = coordinates.unbind(1)
    reach = torch.maximum(x.abs(), y.abs())
    read = reach <= (1 if exact else 2)  # the authors' warp fades out over the half pixel beyond the edge
    return torch.stack([x.where(read, OUTSIDE), y.where(read, OUTSIDE)], -1), reach <= 1


def _released_matrix(view: View, warp: str) -> np.ndarray:
    """The authors' `View.unit_matrix`. They divide a pixel by the stride, with no half-pixel shifts."""
    ori2index = view.ori2input.copy()
    ori2index[:2, 2] += 0.5 - ori2index[:2, :2].sum(1) / 2
    extent = np.array(view.size[::-1])
    scale, shift = (2 / extent, 1 / extent) if warp == "released_aligned" else (2 / (extent - 1), 0 * extent)
    return np.array([[scale[0], 0, shift[0] - 1], [0, scale[1], shift[1] - 1], [0, 0, 1]]) @ ori2index


def sample_planes(features: Tensor, coordinates: Tensor) -> Tensor:
    """(V, D * K, rows, columns) channels-last: K channels of (V, D * K, h, w) features on each plane."""
    planes = features.to(torch.float32, memory_format=torch.contiguous_format)
    planes = planes.reshape(coordinates.shape[:2].numel(), -1, *features.shape[2:])
    warped = functional.grid_sample(planes, coordinates.flatten(0, 1), align_corners=False)
    warped = warped.reshape(len(features), -1, *warped.shape[2:])
    return warped.to(features.dtype).contiguous(memory_format=torch.channels_last)


@lru_cache(maxsize=128)
def _plane_pixels(
    camera: Camera, grid: GroundGrid, heights: tuple[float, ...], exact: bool, device: torch.device
) -> Tensor:
    """(2, D, rows, columns) original pixels of the cells."""
    project = _seen_centres if exact else _pinhole_corners
    pixels = np.stack([project(camera, grid, height) for height in heights])
    return torch.from_numpy(np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")).to(device)


def _seen_centres(camera: Camera, grid: GroundGrid, height: float) -> np.ndarray:
    """(rows, columns, 2); NaN where the camera does not see the cell's centre."""
    pixels, seen = camera.project_plane(grid.centres(), height)
    return np.where(seen[..., None], pixels, np.nan)


def _pinhole_corners(camera: Camera, grid: GroundGrid, height: float) -> np.ndarray:
    """(rows, columns, 2) by the bare homography, which mirrors what is behind the camera into its image."""
    projection = camera.cam2img @ camera.world2cam
    points = (grid.centres() - grid.cell / 2) @ projection[:, :2].T + projection[:, 2:] @ (height, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return points[..., :2] / points[..., 2:]


@lru_cache(maxsize=2)
@torch.inference_mode(False)
def content_mask(views: tuple[View, ...], size: tuple[int, int], device: torch.device) -> Tensor:
    """(V, 1, h, w): which pixels of feature maps of `size` (h, w) show the picture, and not padding."""
    masks = [inside_image(view.resized(size).original_pixels(), view.camera.size) for view in views]
    return torch.from_numpy(np.stack(masks)[:, None]).to(device)


class FixedSampler:
    """`sample_planes` for a fixed rig, as a sparse product over the points that a camera sees.

    It is several times faster on a CPU once it has worked out the taps, which it keeps for the last rig.
    """

    def __init__(self) -> None:
        self._coordinates: Tensor | None = None

    def __call__(self, features: Tensor, coordinates: Tensor) -> Tensor:
        views, planes, rows, columns, _ = coordinates.shape
        if coordinates is not self._coordinates:
            taps = [_taps(view, index, *features.shape[2:]) for index, view in enumerate(coordinates)]
            self._sources, weights, counts = map(torch.cat, zip(*taps, strict=True))
            self._weights, self._starts = weights.to(features.dtype), counts.cumsum(0).int() - counts
            self._coordinates = coordinates
        table = features.permute(0, 2, 3, 1).reshape(-1, features.shape[1] // planes)
        sampled = functional.embedding_bag(
            self._sources, table, self._starts, mode="sum", per_sample_weights=self._weights
        )
        return sampled.view(views, rows, columns, -1).permute(0, 3, 1, 2)


def _taps(coordinates: Tensor, view: int, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """From one view's (D, rows, columns, 2): table rows, their weights, and how many each point has."""
    planes, size = len(coordinates), torch.tensor([width, height])
    points = coordinates.permute(1, 2, 0, 3).reshape(-1, 2)
    seen = points[:, 0] != OUTSIDE
    index = seen.nonzero().int()
    pixels = ((points[index] + 1) * size - 1) / 2
    corners = pixels.floor().int() + CORNERS
    shares = (1 - (pixels - corners).abs()) * ((corners >= 0) & (corners < size))
    x, y = corners[..., 0].clamp(0, width - 1), corners[..., 1].clamp(0, height - 1)
    sources = ((view * height + y) * width + x) * planes + index % planes
    return sources.flatten(), (shares[..., 0] * shares[..., 1]).flatten(), len(CORNERS) * seen.int()
