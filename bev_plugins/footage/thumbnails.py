"""The small grey pictures that health is judged by, and the faults that one of them shows alone."""

import cv2
import numpy as np

from ..geometry import USUAL_STATURE, Camera, outlines

HEIGHT, WIDTH = 120, 160  # whatever the picture's proportions
INNER = np.s_[14:-14, 6:-6]  # without the margins, where cameras write their name and the time
FLAT = 6  # grey levels between the darkest and the brightest parts of a blank picture
HYSTERESIS = 1.25


def thumbnail(image: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) uint8 grey, from (H, W, 3) RGB. Its cost hardly depends on the picture's size."""
    grey = cv2.cvtColor(cv2.resize(image, (2 * WIDTH, 2 * HEIGHT)), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def edges(small: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH, 2): each edge's doubled angle as a vector, alike for any strength and either sign."""
    grey = cv2.GaussianBlur(np.sqrt(small, dtype=np.float32), (5, 5), 0.9)
    across, down = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    strength = across * across + down * down
    strength += np.median(strength[::4, ::4]) + 0.05
    field = cv2.merge([(across * across - down * down) / strength, 2 * across * down / strength])
    return field - cv2.blur(field, (9, 9))  # else any two pictures of upright things would be alike


def may_be_unlit(image: np.ndarray, darkest: float) -> bool:
    """A test on a few hundred pixels, which is cheap enough for every frame."""
    samples = np.sort(image[:: len(image) // 16 + 1, :: image.shape[1] // 16 + 1, 1], None)
    return bool(samples[-len(samples) // 8] - samples[len(samples) // 8] < darkest + 2 * FLAT)


def levels(small: np.ndarray) -> np.ndarray:
    """(2,) grey levels of a thumbnail's darkest and brightest parts."""
    counts = np.bincount(cv2.blur(small, (3, 3))[INNER].ravel()).cumsum()
    return np.searchsorted(counts, counts[-1] * np.array([0.02, 0.98]))


def exposure_fault(small: np.ndarray, darkest: float, had_fault: bool) -> str:
    """Gives "black" for a thumbnail of any one colour, "dark" if little of it reaches `darkest`, or ""."""
    low, high = levels(small)
    margin = HYSTERESIS if had_fault else 1
    return "black" if high - low < FLAT * margin else "dark" if high < darkest * margin else ""


def person_boxes(camera: Camera, positions: np.ndarray) -> np.ndarray:
    """(N, 4) whole pixels that people at (N, 2) metres cover in a thumbnail. Empty for those out of view."""
    boxes = outlines(camera, np.insert(positions, 2, USUAL_STATURE, 1))
    boxes *= np.tile(np.divide((WIDTH, HEIGHT), camera.size[::-1]), 2)
    shown = np.nan_to_num(boxes).clip(0, (WIDTH, HEIGHT) * 2).round().astype(int)
    whole, part = ((each[:, 2:] - each[:, :2]).prod(1) for each in (boxes, shown))
    return shown * (part > whole / 2)[:, None]


def shares(mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N,): how much of each of the `person_boxes` a thumbnail's mask covers. NaN for an empty box."""
    sums, (left, top, right, bottom) = cv2.integral(mask.view(np.uint8)), boxes.T
    areas = (right - left) * (bottom - top)
    covered = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return covered / np.where(areas > 0, areas, np.nan)
