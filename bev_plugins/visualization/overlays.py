"""Things in the world, drawn over a camera's view or a map of the ground."""

import cv2
import numpy as np

from ..geometry import Ground, GroundGrid, apply_affine
from ..structures import View
from .canvas import WHITE, Colour, draw_paths

RING_RADIUS = 0.3  # metres


def rings(positions: np.ndarray) -> np.ndarray:
    """(N, P, 2) circles on the ground, around (N, 2) positions."""
    angles = np.linspace(0, 2 * np.pi, 25)
    return positions[:, None] + RING_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])


def metre_lines(ground: Ground) -> np.ndarray:
    """(N, P, 2) lines along the area's edges and its whole metres, in pieces that can follow a lens."""
    lines = []
    for axis, (low, high) in enumerate((ground.x, ground.y)):
        for level in (low, *np.arange(np.ceil(low), high), high):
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


class GroundMap:
    """A heatmap from above, x to the right and y up, as large as fits into (H, W)."""

    def __init__(self, heatmap: np.ndarray, grid: GroundGrid, size: tuple[int, int]) -> None:
        self.grid = grid
        height, width = (
            np.rint(np.multiply(grid.shape, min(np.divide(size, grid.shape)))).astype(int).tolist()
        )
        self.scale = np.divide((width, height), grid.shape[::-1])
        levels = cv2.resize(heatmap[::-1].astype(np.float32), (width, height)) * 255
        self.image = cv2.cvtColor(
            cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB
        )
        lines = np.zeros_like(self.image)
        draw_paths(lines, self._pixels(metre_lines(grid.ground)), (50, 50, 60))
        self.image = np.maximum(self.image, lines)

    def draw(self, paths: np.ndarray, colour: Colour, width: int = 1) -> None:
        """Draws (N, P, 2) paths, in metres."""
        draw_paths(self.image, self._pixels(paths), colour, width)

    def _pixels(self, positions: np.ndarray) -> np.ndarray:
        pixels = self.grid.to_map(positions) * self.scale - 0.5
        return pixels * (1, -1) + (0, self.image.shape[0] - 1)
