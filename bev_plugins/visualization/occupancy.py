"""Where people spent their time."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter

from ..geometry import Ground, GroundGrid
from .canvas import PAPER, draw_text, heat_colours, stack
from .overlays import GroundMap

MAP_CELLS = 400  # along the ground's longer side
SPREAD = 0.25  # metres: about a person's radius, and a position's error
SIZE = (800, 1200)  # the most, in pixels


class Occupancy:
    """Person-seconds on a map of the ground."""

    def __init__(self, ground: Ground) -> None:
        self.grid = GroundGrid(ground, max(ground.high - ground.low) / MAP_CELLS)
        self.person_seconds = np.zeros(self.grid.shape)

    def add(self, positions: np.ndarray, seconds: float) -> None:
        """People who stood that long at (N, 2) metres on the ground."""
        cells = self.grid.to_map(positions)[:, ::-1].astype(int).clip(0, np.subtract(self.grid.shape, 1))
        np.add.at(self.person_seconds, tuple(cells.T), seconds)

    def draw(self, y_down: bool, outlines: Iterable[np.ndarray] = ()) -> np.ndarray:
        """The map with (P, 2) polygons on it, above its scale in person-seconds a square metre."""
        density = gaussian_filter(self.person_seconds, SPREAD / self.grid.cell) / self.grid.cell**2
        plan = GroundMap(density / (density.max() or 1), self.grid, SIZE, y_down=y_down, outlines=outlines)
        return stack([plan.image, self._legend(density.max(), y_down)], 0)

    def _legend(self, peak: float, y_down: bool) -> np.ndarray:
        strip, ground = np.full((66, 520, 3), PAPER, np.uint8), self.grid.ground
        left = draw_text(strip, "person-seconds a square metre: 0", (0, 0))
        strip[5:17, left : left + 140] = heat_colours(np.linspace(0, 1, 140)[None])
        draw_text(strip, f"{peak:.1f}", (left + 140, 0))
        draw_text(strip, f"{self.person_seconds.sum():.1f} person-seconds in all", (0, 22))
        axes = f"x from {ground.x[0]:.10g} m rightwards, y from {ground.y[0]:.10g} m"
        draw_text(strip, f"{axes} {'downwards' if y_down else 'upwards'}", (0, 44))
        return strip
