"""What there is to score in a sample, given as the plain dict that a metric gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..geometry import Ground
from .detection import Frame

TRUE_CAMERA = "_true_camera"  # ends the name of a score that leaves the predicted camera's error out


def inside(ground: Ground, positions: np.ndarray) -> np.ndarray:
    """Which of (N, 2) positions lie in the area. NaN does not."""
    return np.all((positions >= ground.low) & (positions <= ground.high), axis=-1)


def true_camera_positions(sample: Mapping[str, Any]) -> np.ndarray:
    """(M, 2) metres: the detections as the true camera places them; NaN above its horizon."""
    found = sample["pred_instances"]
    return (
        sample["views"][0].camera.to_plane(found["feet"]) if "pred_camera" in sample else found["positions"]
    )


def frame_of(sample: Mapping[str, Any], detections: np.ndarray, area_only: bool) -> Frame:
    """The sample's people against (M, 2) detections. With `area_only`, only its ground area counts."""
    people = sample["gt_instances"]["positions"]
    ignored = np.asarray(sample["gt_instances"].get("ignore", np.zeros(len(people))), bool)
    if not area_only:
        return Frame(people, detections, ignored)
    ground = sample["ground"]
    return Frame(people, detections, ignored | ~inside(ground, people), ~inside(ground, detections))
