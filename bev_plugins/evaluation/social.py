"""BEV-Net's maps and scores of social distance, in metres in the world of `geometry.pitched_camera`."""

import math
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from ..geometry import Camera, bev_window, height_and_pitch, with_pose

SIGMA, REACH = 5, 15  # of the Gaussian that stands for a person, in cells
PEAK_WINDOW, LOWEST_PEAK = 5, 1e-3
SAFE_DISTANCE = 1.5  # metres
RISKY = 1.8  # people within the safe distance


def _squared_distances(radius: int) -> np.ndarray:
    steps = np.arange(-radius, radius + 1) ** 2
    return steps[:, None] + steps


_GAUSSIAN = np.exp(-_squared_distances(REACH) / (2 * SIGMA**2)) * (_squared_distances(REACH) <= REACH**2)
_GAUSSIAN /= _GAUSSIAN.sum()


def density_map(coordinates: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(H, W) people per cell, from (N, 2) columns and rows, which may be NaN or off the map.

    As in BEV-Net, coordinates are cut towards zero, a cell holds one person at most, and what spills over
    the map's edge is lost.
    """
    cells = np.trunc(coordinates)
    cells = np.unique(cells[((cells >= 0) & (cells < shape[::-1])).all(1)].astype(int), axis=0)
    padded = np.zeros(np.add(shape, 2 * REACH))
    for column, row in cells.tolist():
        padded[row : row + len(_GAUSSIAN), column : column + len(_GAUSSIAN)] += _GAUSSIAN
    return padded[REACH:-REACH, REACH:-REACH]


def density_peaks(density: np.ndarray) -> np.ndarray:
    """(N, 2) columns and rows of the local maxima. Cells that tie all count, whatever the rounding."""
    highest = cv2.dilate(density, np.ones((PEAK_WINDOW, PEAK_WINDOW), np.uint8))
    return np.argwhere((density > LOWEST_PEAK) & (density >= highest - 1e-12))[:, ::-1]


def local_risk(density: np.ndarray, cell: float) -> np.ndarray:
    """(H, W) people within `SAFE_DISTANCE` of each cell of a density map whose cells are `cell` metres."""
    radius = math.floor(SAFE_DISTANCE / cell)
    if radius >= math.hypot(*density.shape):
        return np.full_like(density, density.sum())
    disc = (_squared_distances(radius) <= radius**2).astype(np.float64)
    return cv2.filter2D(density, -1, disc, borderType=cv2.BORDER_CONSTANT)  # by FFT, for all but small discs


def is_pitched(camera: Camera) -> bool:
    """Whether the camera is above the origin and looks down along x, as BEV-Net's does."""
    height, pitch = height_and_pitch(camera)
    return pitch > 0 and np.allclose(camera.world2cam, with_pose(camera, height, pitch).world2cam, atol=1e-6)


def nearest_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N,) from each of (N, 2) points to the nearest of (M, 2) others."""
    return cdist(points, _or_origin(others)).min(1)


def chamfer(first: np.ndarray, second: np.ndarray) -> float:
    """The sum, not the mean, of the two directions' mean distances between (N, 2) and (M, 2) points."""
    return float(
        sum(nearest_distances(_or_origin(a), b).mean() for a, b in ((first, second), (second, first)))
    )


def _or_origin(points: np.ndarray) -> np.ndarray:
    """BEV-Net gives a side with nobody one point, below the camera."""
    return points if len(points) else np.zeros((1, 2))


class BEVMap:
    """One side of the comparison: (N, 2) positions, mapped in the window of the camera that placed them.

    The map has the image's size, forward up. Positions that are NaN are dropped.

    Attributes:
        points: Those of `positions` that are in the window.
        peaks: (P, 2) metres, the density's maxima. People a few cells apart give one.
    """

    def __init__(self, positions: np.ndarray, camera: Camera) -> None:
        self.window = window = bev_window(camera)
        self.positions = positions[np.isfinite(positions).all(1)]
        self.points = positions[window.contains(positions)]
        self.cell = (window.x[1] - window.x[0]) / camera.size[0]
        self.density = density_map((window.high - positions)[:, ::-1] / self.cell, camera.size)
        self.peaks = window.high - density_peaks(self.density)[:, ::-1] * self.cell

    @cached_property
    def risky(self) -> np.ndarray:
        """(H, W): where people stand too close."""
        return local_risk(self.density, self.cell) >= RISKY

    @property
    def global_risk(self) -> float:
        """People at risk per square metre of the window."""
        return float(self.density[self.risky].sum() / (self.density.size * self.cell**2))


def social_scores(truth: BEVMap, found: BEVMap) -> dict[str, float]:
    """One image's scores: metres, percent and (people / m^2)^2. Maps are compared cell by cell, unaligned."""
    both, either = np.count_nonzero(truth.risky & found.risky), np.count_nonzero(truth.risky | found.risky)
    return {
        "chamfer": chamfer(truth.peaks, found.peaks),
        "risk_iou": 100 * float(both / either) if either else 100.0,
        "global_risk_mse": (truth.global_risk - found.global_risk) ** 2,
        "point_chamfer": chamfer(truth.points, found.points),
    }
