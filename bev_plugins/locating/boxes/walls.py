"""Where each camera's view of the ground ends, learnt from whom it finds and whom it misses.

A person who is found shows that the line of sight is clear up to them. One who is missed along a path
suggests a wall, which would also hide whatever lies beyond.
"""

import numpy as np
from scipy.ndimage import convolve1d

from ...geometry import Camera

BEARINGS = 120
RANGES = np.geomspace(1, 300, 75)  # metres between the rings of a camera's map
FOUND, MISSED = 1, -1
FEWEST_MISSED, NEARBY = 5, 15  # cells within so many bearings, which a poster's box does not wander over


class Walls:
    """`marks` has a map for each camera, by bearing and range, of each cell's latest person."""

    def __init__(self) -> None:
        self.marks: dict[str, np.ndarray] = {}
        self._hidden: dict[str, np.ndarray] = {}

    def note(self, camera: Camera, found: np.ndarray, missed: np.ndarray) -> None:
        """Takes the (N, 2) metres of people for whom the camera has a box, and of those it should have."""
        marks = self.marks.setdefault(camera.name, np.zeros((BEARINGS, len(RANGES) + 1), np.int8))
        bearings, rings = _cells(camera, missed)
        marks[bearings, (rings - 1).clip(0)] = MISSED  # the wall is in front of them
        marks[_cells(camera, found)] = FOUND
        self._hidden.pop(camera.name, None)

    def hide(self, camera: Camera, positions: np.ndarray) -> np.ndarray:
        """(N,): which of (N, 2) metres seem to be behind a wall."""
        if camera.name not in self._hidden and (marks := self.marks.get(camera.name)) is not None:
            missed = (marks == MISSED).cumsum(1)
            votes = _found_beyond(marks) - missed
            walked = convolve1d(missed[:, -1], np.ones(NEARBY, int), mode="wrap") >= FEWEST_MISSED
            is_behind = 3 * votes + np.roll(votes, 1, 0) + np.roll(votes, -1, 0) < 0
            self._hidden[camera.name] = is_behind & walked[:, None]
        if camera.name not in self._hidden or not self._hidden[camera.name].any():
            return np.zeros(len(positions), bool)
        return self._hidden[camera.name][_cells(camera, positions)]

    def show(self, camera: Camera, positions: np.ndarray) -> np.ndarray:
        """(N,): which are known to be in its sight. Where nobody has been, neither this nor `hide` holds."""
        if camera.name not in self.marks:
            return np.zeros(len(positions), bool)
        bearings, rings = _cells(camera, positions)
        around = (bearings + np.c_[[-1, 0, 1]]) % BEARINGS
        beyond = _found_beyond(self.marks[camera.name])[around, (rings + 1).clip(max=len(RANGES))]
        return beyond.any(0) & camera.project_plane(positions)[1]


def _found_beyond(marks: np.ndarray) -> np.ndarray:
    return (marks == FOUND)[:, ::-1].cumsum(1)[:, ::-1]


def _cells(camera: Camera, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.nan_to_num(positions - camera.centre[:2]).T
    bearings = np.floor(np.arctan2(y, x) * BEARINGS / (2 * np.pi)).astype(int)
    return bearings, np.searchsorted(RANGES, np.hypot(x, y))
