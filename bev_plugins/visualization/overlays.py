"""Things in the world, drawn over a camera's view or a map of the ground."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..geometry import PITCH_AREA, PITCH_SEGMENTS, Ground, GroundGrid, View, apply_affine
from .canvas import WHITE, Colour, draw_paths, heat_colours

RING_RADIUS = 0.3  # metres
OUTLINE: Colour = (170, 178, 190)


def rings(positions: np.ndarray) -> np.ndarray:
    """(N, P, 2) circles on the ground, around (N, 2) positions."""
    angles = np.linspace(0, 2 * np.pi, 25)
    return positions[:, None] + RING_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])


def metre_lines(ground: Ground) -> np.ndarray:
    """(N, P, 2) lines along the area's edges and its whole metres, in pieces that can follow a lens.

    A very large area has one every ten metres.
    """
    lines, step = [], 1 if max(ground.high - ground.low) <= 120 else 10
    for axis, (low, high) in enumerate((ground.x, ground.y)):
        for level in (low, *np.arange(step * np.ceil(low / step), high, step), high):
            lines.append(np.linspace(ground.low, ground.high, 64))
            lines[-1][:, axis] = level
    return np.stack(lines)


def draw_on_view(image: np.ndarray, view: View, paths: np.ndarray, colour: Colour, width: int = 1) -> None:
    """Draws (N, P, 2) paths on the ground into the view's image."""
    pixels, seen = view.camera.project_plane(paths)
    draw_paths(image, apply_affine(view.ori2input, np.where(seen[..., None], pixels, np.nan)), colour, width)


def draw_metre_grid(image: np.ndarray, view: View, ground: Ground) -> None:
    lined = image.copy()
    draw_on_view(lined, view, metre_lines(ground), WHITE)
    cv2.addWeighted(lined, 0.4, image, 0.6, 0, dst=image)


def scaled(image: np.ndarray, view: View, width: int) -> tuple[np.ndarray, View]:
    """A view's image at that width, and the view that then describes it."""
    view = view.resized((round(view.size[0] * width / view.size[1]), width))
    return cv2.resize(image, view.size[::-1], interpolation=cv2.INTER_AREA), view


def warp_to_view(levels: np.ndarray, grid: GroundGrid, view: View) -> np.ndarray:
    """A (rows, columns) map of the ground as the view sees it: (H, W), and 0 off the map."""
    coarse = view.resized((view.size[0] // 2, view.size[1] // 2))  # undistorting every pixel is slow
    pixels = coarse.original_pixels()
    cells = np.nan_to_num(grid.to_map(view.camera.to_plane(pixels)) - 0.5, nan=-1).clip(-1, max(grid.shape))
    return cv2.resize(cv2.remap(levels, cells.astype(np.float32), None, cv2.INTER_LINEAR), view.size[::-1])


class GroundMap:
    """A heatmap from above, as large as fits into (H, W).

    It has x to the right and y up, or with `x_up`, x up and y to the left. A left-handed world needs
    `y_down`, or it would be drawn as its mirror image. `outlines` are (P, 2) polygons in metres.
    """

    def __init__(
        self,
        heatmap: np.ndarray,
        grid: GroundGrid,
        size: tuple[int, int],
        x_up: bool = False,
        y_down: bool = False,
        outlines: Iterable[np.ndarray] = (),
    ) -> None:
        self.grid, self.x_up, self.y_down = grid, x_up, y_down
        levels = np.rot90(heatmap if y_down else heatmap[::-1], int(x_up)).astype(np.float32)
        height, width = (round(side * min(np.divide(size, levels.shape))) for side in levels.shape)
        self.scale = np.divide((width, height), levels.shape[::-1])
        self.image = heat_colours(cv2.resize(levels, (width, height)))
        lines = np.zeros_like(self.image)
        if grid.ground == PITCH_AREA:
            draw_paths(lines, self.pixels(PITCH_SEGMENTS), (130, 130, 140))
        else:
            draw_paths(lines, self.pixels(metre_lines(grid.ground)), (50, 50, 60))
        self.image = np.maximum(self.image, lines)
        for corners in outlines:
            self.draw(np.vstack([corners, corners[:1]])[None], OUTLINE)

    def draw(self, paths: np.ndarray, colour: Colour, width: int = 1) -> None:
        """Draws (N, P, 2) paths, in metres."""
        draw_paths(self.image, self.pixels(paths), colour, width)

    def pixels(self, positions: np.ndarray) -> np.ndarray:
        """Where (..., 2) metres are in `image`."""
        (x, y), (rows, columns) = np.moveaxis(self.grid.to_map(positions), -1, 0), self.grid.shape
        down = y if self.y_down else rows - y
        return np.stack([down, columns - x] if self.x_up else [x, down], -1) * self.scale - 0.5
