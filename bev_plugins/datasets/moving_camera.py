"""Cameras for footage that has no fixed one."""

from collections.abc import Callable, Iterable

import numpy as np

from ..geometry import Camera

STAND_IN_WIDTH = 40.0  # metres across the picture, at which a broadcast's players have about their true size


def stand_in_camera(size: tuple[int, int]) -> Camera:
    """Fills the place of an unknown camera. It looks straight down, with x to the right and y downwards."""
    cam2img = np.array([[size[1], 0, (size[1] - 1) / 2], [0, size[1], (size[0] - 1) / 2], [0, 0, 1]])
    return Camera("stand-in", size, cam2img, np.column_stack([np.diag([1, 1, -1]), [0, 0, STAND_IN_WIDTH]]))


class MovingCamera:
    """A clip's cameras, each worked out once, when it is first needed.

    Args:
        source: Gives a frame's own camera, or None.
        frames: The clip's frame numbers.
        reach: How many frames away a camera still `covers` a frame.
    """

    def __init__(self, source: Callable[[int], Camera | None], frames: Iterable[int], reach: int) -> None:
        self._source, self._frames, self._reach = source, set(frames), reach
        self._known: dict[int, Camera | None] = {}

    def covers(self, frame: int) -> bool:
        """Looks as far ahead as it may, so that going through a clip works out few of its cameras."""
        window = range(frame + self._reach, frame - self._reach - 1, -1)
        return any(map(self._known.get, window)) or any(map(self._own, window))

    def nearest(self, frame: int) -> Camera:
        """The frame's own camera, or else the nearest frame's. The clip must have one."""
        return self._own(frame) or next(
            filter(None, map(self._own, sorted(self._frames, key=lambda other: (abs(other - frame), other))))
        )

    def _own(self, frame: int) -> Camera | None:
        if frame in self._frames and frame not in self._known:
            self._known[frame] = self._source(frame)
        return self._known.get(frame)
