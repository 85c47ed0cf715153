"""Cameras from pairs of a pixel and its place on the ground, and what can be wrong with such pairs."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..tables import read_table, to_numbers
from .camera import Camera
from .resection import resect

COLUMNS = ("u pixelx imagex px", "v pixely imagey py", "x worldx groundx easting", "y worldy groundy northing")
FEWEST_PAIRS, MOST_PAIRS = 4, 1000


def read_point_pairs(path: Path, unit: float | None) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) pixels and (N, 2) metres, from columns u, v, x, y. `unit` is metres in the unit of x and y."""
    rows = np.array([to_numbers(*row) for row in read_table(path, COLUMNS)]).reshape(-1, 4)
    return rows[:, :2], rows[:, 2:] * (unit or 1.0)


def camera_from_points(
    name: str, size: tuple[int, int], pixels: np.ndarray, positions: np.ndarray, source: Path
) -> Camera:
    """The camera of (H, W) that sees (N, 2) ground `positions` at (N, 2) `pixels`, read from `source`."""
    if not FEWEST_PAIRS <= len(pixels) <= MOST_PAIRS:
        raise InputError(f"{source} has {len(pixels)} pairs. Give {FEWEST_PAIRS} to {MOST_PAIRS}; 8 is good.")
    fit = resect(name, size, pixels, positions, 1.0)
    if fit is None:
        raise InputError(f"{source}: no camera fits these pairs. Check each of them.")
    return fit.camera
