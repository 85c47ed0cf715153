"""Image coordinates. Pixel centres are at integers, so an image spans -0.5 to W - 0.5."""

import numpy as np


def resize_matrix(scale_x: float, scale_y: float) -> np.ndarray:
    """(3, 3) map from an image's pixels to those of the same picture, scaled."""
    return np.array([[scale_x, 0, (scale_x - 1) / 2], [0, scale_y, (scale_y - 1) / 2], [0, 0, 1]])


def apply_affine(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Maps (..., 2) points through a (3, 3) affine matrix."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def box_feet(boxes: np.ndarray) -> np.ndarray:
    """(..., 2): the middle of the bottom edge of (..., 4) boxes, each (left, top, right, bottom)."""
    return np.stack([(boxes[..., 0] + boxes[..., 2]) / 2, boxes[..., 3]], -1)


def inside_image(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Which of (..., 2) pixels lie in an image of (H, W). NaN does not."""
    x, y = pixels[..., 0], pixels[..., 1]
    return (x >= -0.5) & (x < size[1] - 0.5) & (y >= -0.5) & (y < size[0] - 0.5)
