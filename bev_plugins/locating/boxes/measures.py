"""The box that a standing person would have in a view, and how far a detected box is from it.

A person is (x, y, stature) in metres. A box is (left, top, right, bottom) in pixels.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import USUAL_STATURE, Camera, box_feet, outlines

# How far a box's centre column, top, bottom and width stray, in units of the person's size in the picture.
SPREAD = np.array([0.04, 0.025, 0.035, 0.16])
PIXEL_SPREAD = 1.0
TAILS = 4  # Student's degrees of freedom
HIDDEN_FEET = 3.0  # the cost of a box that ends much too high
EDGE = 0.01  # a box within this share of the image's edge is cut by it


def clipped(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    return boxes.clip(-0.5, np.tile(camera.size[::-1], 2) - 0.5)


def is_whole(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    """(N,): which of (N, 4) boxes touch no edge of the image."""
    shares = boxes / np.tile(camera.size[::-1], 2)
    return ((shares > EDGE) & (shares < 1 - EDGE)).all(1)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def sizes(boxes: np.ndarray) -> np.ndarray:
    """(...,) longer sides, which are the heights unless the camera is overhead or on its side."""
    return (boxes[..., 2:] - boxes[..., :2]).max(-1)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) areas that (N, 4) and (M, 4) boxes share."""
    low, high = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    return areas(np.concatenate([low, high], -1))


def spreads(expected: np.ndarray) -> np.ndarray:
    """(..., 4) pixels by which the `measures` of these unclipped boxes are apt to be off."""
    return sizes(expected)[..., None] * SPREAD + PIXEL_SPREAD


def measures(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    """(..., 4) centre column, top, bottom and width of what the image shows of each box."""
    left, top, right, bottom = np.moveaxis(clipped(camera, boxes), -1, 0)
    return np.stack([(left + right) / 2, top, bottom, right - left], -1)


def student(errors: np.ndarray, shortfall: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each error's cost under Student's distribution, which forgives outliers, and its weight in a fit.

    Where large negative errors are common, one costs little more than `shortfall`, and does not pull.
    """
    excess = errors**2 / TAILS
    costs, ceiling = (TAILS + 1) / 2 * np.log1p(excess), np.subtract(shortfall, errors / 10)
    short = (errors < 0) & (ceiling < costs)
    return np.where(short, ceiling, costs), ~short / (1 + excess)


def misfit(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (...,) cost of (..., 4) errors, detected less expected in `spreads`, and their weights in a fit."""
    costs, weights = student(errors, [np.inf, np.inf, HIDDEN_FEET, np.inf])
    return costs.sum(-1), weights


def people_filling(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    """(N, 3) people whose outlines have the feet and height of (N, 4) boxes; NaN above the horizon."""
    seen = camera.to_plane(box_feet(boxes))
    people = np.column_stack([seen, np.full(len(boxes), min(USUAL_STATURE, camera.centre[2] / 2))])
    for _ in range(8):
        expected = outlines(camera, people)
        people[:, :2] += seen - camera.to_plane(box_feet(expected))
        people[:, 2] *= ((boxes[:, 3] - boxes[:, 1]) / (expected[:, 3] - expected[:, 1])).clip(0.5, 1.5)
    return people
