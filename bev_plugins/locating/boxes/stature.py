"""How tall people are by a scene's calibration, whose scale may be off."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry import USUAL_STATURE, Camera, outlines
from .outlines import feet, is_whole

SURE = 0.9  # the score from which a box is measured


def estimate_stature(cameras: Sequence[Camera], frames: Sequence[Mapping[str, np.ndarray]]) -> float | None:
    """The median over all sure, whole boxes, in metres; None if there is none.

    Args:
        frames: Each camera's (N, 5) boxes and scores, by its name.
    """
    statures = []
    for camera in cameras:
        boxes = np.concatenate(
            [np.empty((0, 5)), *(views[camera.name] for views in frames if camera.name in views)]
        )
        sure = boxes[(boxes[:, 4] > SURE) & is_whole(camera, boxes[:, :4]), :4]
        statures.append(people_filling(camera, sure)[:, 2])
    measured = np.concatenate(statures)
    measured = measured[np.isfinite(measured)]
    return float(np.median(measured)) if len(measured) else None


def people_filling(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    """(N, 3) people whose outlines have the feet and height of (N, 4) boxes; NaN above the horizon."""
    seen = camera.to_plane(feet(boxes))
    people = np.column_stack([seen, np.full(len(boxes), min(USUAL_STATURE, camera.centre[2] / 2))])
    for _ in range(8):
        expected = outlines(camera, people)
        people[:, :2] += seen - camera.to_plane(feet(expected))
        people[:, 2] *= ((boxes[:, 3] - boxes[:, 1]) / (expected[:, 3] - expected[:, 1])).clip(0.5, 1.5)
    return people
