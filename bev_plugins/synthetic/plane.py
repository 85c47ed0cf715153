"""Points on the ground as complex numbers x + iy, which the simulations use."""

import numpy as np


def to_xy(points: np.ndarray) -> np.ndarray:
    """(..., 2) of (...,) points."""
    return np.stack([points.real, points.imag], -1)


def gaps_between(points: np.ndarray) -> np.ndarray:
    """(N, N) distances, infinite from a point to itself."""
    gaps = abs(points[:, None] - points)
    np.fill_diagonal(gaps, np.inf)
    return gaps
