"""What a folder of images and a video have in common."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator
from datetime import datetime
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..frames import spread_evenly
from ..limits import LONGEST_IMAGE_SIDE

type Decoded = np.ndarray | InputError  # (H, W, 3) uint8 RGB, or why there is none
LONGEST_REACH = 0.25  # seconds, in which a walker moves 0.35 m
DEPTH_SAMPLES = 12


class Recording(ABC):
    """One camera's pictures, which are indexed from 0 in order of time. It keeps no file open.

    Attributes:
        size: (H, W) of the pictures.
        rate: Frames a second.
        times: (N,) seconds on the recording's own clock, ascending.
        began: When its second 0 was, if the names of its files say. Cameras are aligned by it.
        tagged_start, named_start: The same by its metadata and by its names, if the date is a true one.
    """

    size: tuple[int, int]
    rate: float
    times: np.ndarray
    began: datetime | None = None
    tagged_start: datetime | None = None
    named_start: datetime | None = None

    @cached_property
    def interval(self) -> float:
        """The usual seconds between its pictures."""
        return max(float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0, 1 / self.rate)

    @cached_property
    def reach(self) -> float:
        """Seconds from its time within which a picture stands in for one that was not taken."""
        return min(1.01 * self.interval, LONGEST_REACH)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of its first picture, which stays the same when it is moved or grows."""
        return self.digest(0)

    def digest(self, index: int) -> str:
        """Of that picture, or of the last if there are fewer."""
        (image,) = self.read(np.array([min(index, len(self.times) - 1)]))
        return hashlib.sha256(image.tobytes() if isinstance(image, np.ndarray) else b"").hexdigest()[:16]

    @cached_property
    def _midpoints(self) -> np.ndarray:
        return (self.times[1:] + self.times[:-1]) / 2

    @abstractmethod
    def read(self, indices: np.ndarray) -> Generator[Decoded]:
        """One result for each of the ascending indices, which may repeat."""

    @abstractmethod
    def entry(self, index: int) -> str:
        """The text from which `read_view_image` gets that picture."""

    def nearest(self, times: np.ndarray, fps: float) -> np.ndarray:
        """The index of the picture for each of (T,) seconds of a clock of `fps`; -1 if none is near."""
        # The nudge settles ties, which rounding would otherwise decide picture by picture.
        indices = np.searchsorted(self._midpoints, times - 1e-6)
        half = 0.5 / min(self.rate, fps) + 2e-6
        near = abs(self.times[indices] - times) <= max(self.reach, 0.5 / fps + 2e-6)
        return np.where(
            near & (times >= self.times[0] - half) & (times <= self.times[-1] + half), indices, -1
        )


def depth_samples(count: int) -> list[int]:
    """Which of so many 16-bit pictures are looked at, to settle one depth for them all."""
    return spread_evenly(range(count), DEPTH_SAMPLES)


def checked_size(size: tuple[int, ...], source: object) -> tuple[int, int]:
    """(H, W), if it is within the limit."""
    if max(size[:2]) > LONGEST_IMAGE_SIDE:
        raise InputError(
            f"The pictures of {source} are {size[1]} x {size[0]}, and the limit is {LONGEST_IMAGE_SIDE} "
            "pixels a side. Scale them down."
        )
    return size[0], size[1]


def of_size(image: np.ndarray, size: tuple[int, int], source: object) -> Decoded:
    """The image, if the camera's calibration is for its size."""
    if image.shape[:2] == size:
        return image
    height, width = image.shape[:2]
    return InputError(f"A picture of {source} is {width} x {height}, but the first is {size[1]} x {size[0]}.")
