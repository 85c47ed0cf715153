"""Polygons on the ground."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def inside_regions(points: np.ndarray, regions: Sequence[ArrayLike]) -> np.ndarray:
    """(N,): whether each of (N, 2) points is in, or on the edge of, any of the (P, 2) polygons."""
    inside = np.zeros(len(points), bool)
    for region in regions:
        corners = np.asarray(region, np.float64)
        if corners.shape[1:] != (2,) or len(corners) < 3:
            raise ValueError(f"Each region must be (P, 2), with 3 corners or more, not {corners.shape}.")
        starts = corners - points[:, None]
        ends = np.roll(starts, -1, 1)
        cross = starts[..., 0] * ends[..., 1] - starts[..., 1] * ends[..., 0]
        dot = (starts * ends).sum(-1)
        encircled = np.abs(np.arctan2(cross, dot).sum(1)) > np.pi
        inside |= encircled | ((cross == 0) & (dot <= 0)).any(1)
    return inside
