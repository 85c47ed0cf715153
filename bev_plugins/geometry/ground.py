"""The watched area, and the ways of dividing it: a model's map, a benchmark's lattice and polygons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from .camera import Camera

EDGE = 0.1  # metres outside the ground within which a person is taken to stand on its edge
SPOTS = 100  # along each side


@dataclass(frozen=True)
class Ground:
    """A rectangle on the plane z = 0, as (low, high) metres along each axis."""

    x: tuple[float, float]
    y: tuple[float, float]

    def __post_init__(self) -> None:
        for axis in "xy":
            low, high = getattr(self, axis)
            object.__setattr__(self, axis, (float(low), float(high)))

    @property
    def low(self) -> np.ndarray:
        return np.array([self.x[0], self.y[0]], dtype=np.float64)

    @property
    def high(self) -> np.ndarray:
        return np.array([self.x[1], self.y[1]], dtype=np.float64)

    @property
    def centre(self) -> np.ndarray:
        return (self.low + self.high) / 2

    def contains(self, positions: np.ndarray) -> np.ndarray:
        """(...,): which of (..., 2) positions lie on it, edges included. NaN does not."""
        return np.asarray(((positions >= self.low) & (positions <= self.high)).all(-1))

    def confine(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 2) detections moved onto it, and (N,) which of them were near enough to be reported."""
        confined = positions.clip(self.low, self.high)
        return confined, np.asarray((np.abs(confined - positions) <= EDGE).all(1))

    def spots(self) -> np.ndarray:
        """(N, 2) positions spread evenly over it, to measure shares of it by."""
        shares = (np.mgrid[:SPOTS, :SPOTS].reshape(2, -1).T + 0.5) / SPOTS
        return self.low + shares * (self.high - self.low)


@dataclass(frozen=True)
class GroundGrid:
    """A map of square cells, `cell` metres wide, that covers the ground. Rows go along y, columns along x.

    In map coordinates (column, row), cell (i, j) spans i to i + 1 and j to j + 1.
    """

    ground: Ground
    cell: float

    @property
    def shape(self) -> tuple[int, int]:
        columns, rows = (self.ground.high - self.ground.low) / self.cell
        return math.ceil(rows - 1e-6), math.ceil(columns - 1e-6)

    def centres(self) -> np.ndarray:
        """(rows, columns, 2) metres."""
        rows, columns = self.shape
        return self.to_metres(np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1) + 0.5)

    def to_map(self, positions: np.ndarray) -> np.ndarray:
        """(..., 2) metres to map coordinates, rounded so that a label on a cell's edge stays on it."""
        return np.round((positions - self.ground.low) / self.cell, 6)

    def to_metres(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates * self.cell + self.ground.low


@dataclass(frozen=True)
class Lattice:
    """The integer coordinates of a benchmark's result files: (0, 0) is at `origin`, `step` metres apart."""

    origin: tuple[float, float]
    step: float = 0.025
    round_down: bool = False

    def to_steps(self, positions: np.ndarray) -> np.ndarray:
        """(N, 2) metres to the nearest lattice points, or with `round_down` to the next lower ones."""
        steps = (positions - self.origin) / self.step
        return (np.floor(steps + 1e-4) if self.round_down else np.rint(steps)).astype(np.int64)

    def to_metres(self, steps: np.ndarray) -> np.ndarray:
        return steps * self.step + self.origin


def coverage(cameras: Sequence[Camera], positions: np.ndarray) -> np.ndarray:
    """(...,): how many cameras see each of (..., 2) ground positions."""
    return np.sum([camera.project_plane(positions)[1] for camera in cameras], axis=0)


def inside_regions(points: np.ndarray, regions: Sequence[ArrayLike]) -> np.ndarray:
    """(N,): whether each of (N, 2) points is in, or on the edge of, any of the (P, 2) polygons."""
    inside = np.zeros(len(points), bool)
    for region in regions:
        corners = np.asarray(region, np.float64)
        if corners.shape[1:] != (2,) or len(corners) < 3:
            raise ValueError(f"Each region must be (P, 2), with 3 corners or more, not {corners.shape}.")
        inside |= shapely.intersects_xy(shapely.polygons(corners), points)
    return inside
