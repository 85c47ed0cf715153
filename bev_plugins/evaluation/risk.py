"""BEV-Net's maps of a crowd: the density of people, its peaks, and the local risk."""

import math

import cv2
import numpy as np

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
