"""What there is to score in a sample, given as the plain dict that a metric gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..geometry import USUAL_STATURE, Camera, box_feet
from .detection import Frame

TRUE_CAMERA = "_true_camera"  # ends the name of a score that leaves the predicted camera's error out
LABEL_CAMERA = "_label_camera"  # and of one whose camera was fitted to the labels
NO_CAMERA = ("none", "stand_in")  # the camera sources that say nothing of the true one


def true_camera_positions(sample: Mapping[str, Any]) -> np.ndarray:
    """(M, 2) metres: the detections as the true camera places them; NaN above its horizon."""
    found = sample["pred_instances"]
    return placed_by(sample["views"][0].camera, found) if "pred_camera" in sample else found["positions"]


def placed_by(camera: Camera, found: Mapping[str, np.ndarray]) -> np.ndarray:
    """(M, 2) metres of the image points that the model found, which are heads if it gives those."""
    return (
        camera.to_plane(found["heads"], USUAL_STATURE) if "heads" in found else camera.to_plane(found["feet"])
    )


def ground_placements(sample: Mapping[str, Any], metainfo: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The detections' (M, 2) metres by how their scores' names end, the model's own first.

    Empty where they cannot be compared with true positions: a stand-in camera placed them, or the labels.
    """
    source, positions = metainfo.get("camera_source"), sample["pred_instances"]["positions"]
    placements = {"": positions} if "pred_camera" in sample and source != "stand_in" else {}
    if source not in NO_CAMERA:
        suffix = LABEL_CAMERA if source == "labels" else TRUE_CAMERA if placements else ""
        placements[suffix] = true_camera_positions(sample)
    return placements


def predicted_feet(sample: Mapping[str, Any]) -> np.ndarray:
    """(M, 2) pixels of the detections in the sample's only camera."""
    found = sample["pred_instances"]
    return (
        found["feet"] if "feet" in found else sample["views"][0].camera.project_plane(found["positions"])[0]
    )


def image_truth(people: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In the only camera: (N, 2) feet, (N,) gates of half a box's height, and (N,) who is ignored."""
    boxes = people["boxes"][:, 0]
    feet = people["feet"][:, 0] if "feet" in people else box_feet(boxes)
    return feet, np.fmax((boxes[:, 3] - boxes[:, 1]) / 2, 1), _flags(people, "ignore") | np.isnan(feet).any(1)


def ignored_on_ground(people: Mapping[str, np.ndarray]) -> np.ndarray:
    """(N,): who is flagged, or has only a guess for a position."""
    return _flags(people, "ignore") | _flags(people, "unplaced")


def _flags(people: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    return np.asarray(people.get(name, np.zeros(len(people["positions"]))), bool)


def frame_of(sample: Mapping[str, Any], detections: np.ndarray, area_only: bool) -> Frame:
    """The sample's people against (M, 2) detections. With `area_only`, only its labelled ground counts."""
    people, ignored = sample["gt_instances"]["positions"], ignored_on_ground(sample["gt_instances"])
    if not area_only:
        return Frame(people, detections, ignored)
    ground, labelled = sample["ground"], sample.get("labelled_ground", sample["ground"])
    unscored = [~(ground.contains(each) & labelled.contains(each)) for each in (people, detections)]
    return Frame(people, detections, ignored | unscored[0], unscored[1])
