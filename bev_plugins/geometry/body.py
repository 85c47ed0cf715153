"""The box that a standing person has in a view.

A person is (x, y, stature) in metres. A box is (left, top, right, bottom) in pixels.
"""

import numpy as np
from numpy.typing import ArrayLike

from .camera import Camera

USUAL_STATURE = 1.75  # metres; also the height at which a head is taken to be, as in BEVCrowdLocator's paper
# A body's outermost points, in statures: towards the camera, sideways and up.
BODY = np.array(
    [(0.06, 0, 0), (0, 0.08, 0), (0, -0.08, 0), (0, 0.17, 0.7), (0, -0.17, 0.7), (-0.04, 0, 1), (0.04, 0, 1)]
)


def outlines(camera: Camera, people: np.ndarray) -> np.ndarray:
    """(..., 4) unclipped boxes of (..., 3) people; NaN for those behind the camera."""
    towards = camera.centre[:2] - people[..., None, :2]
    towards /= np.linalg.norm(towards, axis=-1, keepdims=True) + 1e-9
    body = BODY * people[..., None, 2:]
    places = people[..., None, :2] + body[..., :1] * towards + body[..., 1:2] * towards[..., ::-1] * (1, -1)
    pixels, _ = camera.project(np.concatenate([places, body[..., 2:]], -1))
    boxes = np.concatenate([np.fmin.reduce(pixels, -2), np.fmax.reduce(pixels, -2)], -1)
    # Feet just under the camera can be beyond the lens model's reach.
    boxes[..., 3] = np.where(np.isnan(pixels[..., 0, 1]), boxes[..., 3].clip(camera.size[0]), boxes[..., 3])
    return boxes


def label_boxes(camera: Camera, positions: np.ndarray, stature: ArrayLike = USUAL_STATURE) -> np.ndarray:
    """(N, 4) `outlines` as labels have them: the middle of the lower edge is on the (N, 2) ground position.

    A box is NaN if it misses the image. `stature` is in metres: one, or one each.
    """
    people = np.column_stack([positions, np.broadcast_to(stature, len(positions))])
    left, top, right, _ = outlines(camera, people).T
    (column, bottom), half = camera.project_plane(positions)[0].T, (right - left) / 2
    boxes = np.column_stack([column - half, top, column + half, bottom])
    seen = (boxes[:, 2:] > 0).all(1) & (boxes[:, :2] < np.subtract(camera.size[::-1], 1)).all(1)
    return np.where(np.expand_dims(seen, 1), boxes, np.nan)
