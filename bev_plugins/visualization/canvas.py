"""Marks, layout and the window. Points are (x, y) pixels, and those that are NaN are left out."""

import math
import os
import sys
from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import InputError

Colour = tuple[int, int, int]
PAPER: Colour = (24, 26, 32)
WHITE: Colour = (255, 255, 255)
GAP = 4
SUBPIXEL_BITS = 4


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)


def _drawable(points: np.ndarray) -> np.ndarray:
    return (np.abs(points) < 1e5).all(-1)


def draw_paths(image: np.ndarray, paths: np.ndarray, colour: Colour, width: int = 1) -> None:
    """Draws (N, P, 2) polylines."""
    segments = np.stack([paths[:, :-1], paths[:, 1:]], 2).reshape(-1, 2, 2)
    segments = _fixed(segments[_drawable(segments).all(1)])
    cv2.polylines(image, list(segments), False, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_dots(image: np.ndarray, points: np.ndarray, radius: int, colour: Colour) -> None:
    """Draws (N, 2) discs."""
    for centre in _fixed(points[_drawable(points)]).tolist():
        cv2.circle(image, centre, radius << SUBPIXEL_BITS, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def heat_colours(levels: np.ndarray) -> np.ndarray:
    """(H, W, 3) colours of (H, W) levels: black at 0, through red, to yellow from 1 up."""
    coloured = cv2.applyColorMap((levels.clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return cv2.cvtColor(coloured, cv2.COLOR_BGR2RGB)


def with_heat(image: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The image under (H, W) `heat_colours`, which fade out towards 0."""
    opacity = (3 * levels[..., None]).clip(0, 0.6)
    return (image * (1 - opacity) + heat_colours(levels) * opacity).astype(np.uint8)


def draw_text(image: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = WHITE) -> int:
    """Writes on a dark label with that top left corner, and returns the x at which it ends."""
    (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    x, y = corner
    cv2.rectangle(image, corner, (x + width + 12, y + 21), PAPER, cv2.FILLED)
    cv2.putText(image, text, (x + 6, y + 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return x + width + 12


def tile(images: Sequence[np.ndarray], columns: int | None = None) -> np.ndarray:
    """Lays the images out in rows, each in a cell as large as the largest."""
    columns = columns or math.ceil(math.sqrt(len(images)))
    height, width = np.max([image.shape[:2] for image in images], 0) + GAP
    sheet = np.full(
        (math.ceil(len(images) / columns) * height - GAP, columns * width - GAP, 3), PAPER, np.uint8
    )
    for index, image in enumerate(images):
        top, left = index // columns * height, index % columns * width
        sheet[top : top + image.shape[0], left : left + image.shape[1]] = image
    return sheet


def stack(images: Sequence[np.ndarray], axis: int) -> np.ndarray:
    """Joins images of any sizes, downwards (`axis` 0) or rightwards (1)."""
    breadth = max(image.shape[1 - axis] for image in images)
    padded = []
    for index, image in enumerate(images):
        gap, rest = GAP if index else 0, breadth - image.shape[1 - axis]
        borders = (0, rest, gap, 0) if axis else (gap, 0, 0, rest)
        padded.append(cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT, value=PAPER))
    return np.concatenate(padded, axis)


def require_display() -> None:
    """Without one, OpenCV would abort the process."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--show needs a display. Use --show-dir to save the pictures instead.")


def show(picture: np.ndarray, seconds: float) -> None:
    """Waits that long, or for a key. With 0 it waits only for a key."""
    cv2.imshow("bev_plugins", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    cv2.waitKey(round(seconds * 1000))
