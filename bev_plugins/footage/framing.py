"""Following a live camera's change of resolution, so that its calibration still holds."""

from collections.abc import Callable, Iterable
from typing import Literal

import cv2
import numpy as np

from ..geometry.calibration.picture_size import SAME_SHAPE, SUBSTREAMS, Size, stretch

SKETCH_WIDTH = 128  # pixels, at which views are compared
ALIKE, MARGIN = 0.25, 1.7  # two sketches of one view correlate by so much, and so many times the next best
RETRY = 1.0  # seconds between comparisons, while none has matched

# How a picture is scaled about its middle: by which of the two sides' factors, or by each its own.
Way = Literal["rescaled", "trimmed", "padded"]
WAYS: dict[Way, Callable[[np.ndarray], np.ndarray]] = {
    "rescaled": lambda factors: factors,
    "trimmed": lambda factors: factors.max(keepdims=True),
    "padded": lambda factors: factors.min(keepdims=True),
}


class Framing:
    """Brings pictures to one (H, W) `size`.

    Other proportions may show the same view squeezed, more of it, or less. The last picture tells which.

    Attributes:
        way: A key of `WAYS` for the latest picture, or None if it is not known what that shows.
        ways: The same for each (H, W) that has matched, for when there is no last picture to go by.
    """

    def __init__(self, size: Size, ways: Iterable[tuple[Size, Way]] = ()) -> None:
        self.size = self._given = size
        self.way: Way | None = "rescaled"
        self.ways = dict(ways)
        self._last: np.ndarray | None = None
        self._next_try = np.inf

    def fit(self, image: np.ndarray, time: float) -> np.ndarray | None:
        """(H, W, 3) from the (h, w, 3) picture of that second."""
        given = image.shape[0], image.shape[1]
        if given != self._given or time >= self._next_try:
            found = self._match(image) or self.ways.get(given)
            self.ways |= {given: found} if found and given != self.size else {}
            self._given, self._next_try = given, np.inf if found else time + RETRY
            is_substream = SUBSTREAMS & {given, self.size} and (given[1] > given[0]) == (
                self.size[1] > self.size[0]
            )
            self.way = found or ("rescaled" if is_substream else None)
        if self.way is None:
            return None
        fitted = image if given == self.size else _placed(image, self.size, self.way)
        if self._next_try == np.inf:
            self._last = fitted
        return fitted

    def _match(self, image: np.ndarray) -> Way | None:
        if abs(stretch(self.size, image.shape[:2]) - 1) <= SAME_SHAPE:
            return "rescaled"
        if self._last is None:
            return None
        small = max(1, round(SKETCH_WIDTH * self.size[0] / self.size[1])), SKETCH_WIDTH
        shown = _placed(np.ones_like(image), small, "padded")[..., 0]
        inner = cv2.erode(shown, np.ones((9, 9), np.uint8)) > 0
        before = _sketch(_placed(self._last, small, "rescaled"), inner)
        likeness = {way: float(before @ _sketch(_placed(image, small, way), inner)) for way in WAYS}
        second, best = sorted(likeness, key=likeness.__getitem__)[-2:]
        return best if likeness[best] > max(ALIKE, MARGIN * likeness[second]) else None


def _placed(image: np.ndarray, size: Size, way: Way) -> np.ndarray:
    factors = WAYS[way](np.divide(size, image.shape[:2]))
    height, width = np.rint(factors * image.shape[:2]).astype(int).clip(1).tolist()
    scaled = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if factors.max() < 1 else cv2.INTER_LINEAR
    )
    if (height, width) == size:
        return scaled
    rows, columns = min(height, size[0]), min(width, size[1])

    def middle(of: np.ndarray) -> np.ndarray:
        return of[(of.shape[0] - rows) // 2 :, (of.shape[1] - columns) // 2 :][:rows, :columns]

    placed = np.zeros((*size, 3), np.uint8)
    middle(placed)[:] = middle(scaled)
    return placed


def _sketch(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A unit vector of the detail within the mask. A person's strong edges count no more than the floor's."""
    grey = image.mean(2, dtype=np.float32)
    detail = np.tanh((cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 2)) / 3)[mask]
    return detail / max(float(np.linalg.norm(detail)), 1.0)
