"""The MMEngine metrics of BEV-Net's protocol."""

from collections import defaultdict
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry import height_and_pitch, with_pose
from ..registry import METRICS
from .metrics import FrameMetric, Record
from .samples import LABEL_CAMERA, NO_CAMERA, TRUE_CAMERA, placed_by, true_camera_positions
from .social import BEVMap, chamfer, is_pitched, nearest_distances, social_scores


@METRICS.register_module()
class SocialDistanceMetric(FrameMetric):
    """BEV-Net's scores, as means over the labelled frames. It knows no ignore flags: everybody counts.

    `social/occluded_chamfer` is the mean, over all occluded people in the window, of the metres to the
    nearest detection. If the camera was predicted, each score comes again as NAME_true_camera.

    Args:
        reference_pose: A height in metres and a pitch in radians. Adds `social/chamfer_reference_camera`,
            for the same feet placed by that one pose.
    """

    def __init__(self, reference_pose: tuple[float, float] | None = None) -> None:
        if reference_pose is not None and not (
            np.shape(reference_pose) == (2,) and reference_pose[0] > 0 and 0 < reference_pose[1] <= np.pi / 2
        ):
            raise InputError(
                f"reference_pose is {reference_pose}. Make it (height, pitch), in metres and radians."
            )
        super().__init__("social")
        self.reference_pose = reference_pose

    def keep(self, sample: Record) -> Record:
        return {"scores": self._score(sample) if "gt_instances" in sample else {}}

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        pooled: dict[str, list[float]] = defaultdict(list)
        for record in records:
            for name, values in record["scores"].items():
                pooled[name].extend(np.ravel(values))
        return {name: float(np.mean(values)) for name, values in pooled.items() if values}

    def _score(self, sample: Record) -> dict[str, Any]:
        camera, people, found = sample["views"][0].camera, sample["gt_instances"], sample["pred_instances"]
        if not is_pitched(camera):
            raise InputError(
                f"SocialDistanceMetric needs a camera above the origin that looks down along x, as "
                f"CityUHK's do, and camera {camera.name} is not one. Use GroundMetric instead."
            )
        truth = BEVMap(people["positions"], camera)
        sides = {"": BEVMap(found["positions"], sample.get("pred_camera", camera))}
        scores: dict[str, Any] = {}
        if "pred_camera" in sample:
            sides[TRUE_CAMERA] = BEVMap(true_camera_positions(sample), camera)
        occluded = truth.window.contains(people["positions"]) & np.asarray(
            people.get("occluded", False), bool
        )
        for suffix, side in sides.items():
            scores |= {f"{name}{suffix}": value for name, value in social_scores(truth, side).items()}
            scores[f"occluded_chamfer{suffix}"] = nearest_distances(
                people["positions"][occluded], side.positions
            )
        if self.reference_pose is not None:
            reference = with_pose(camera, *self.reference_pose)
            side = BEVMap(placed_by(reference, found), reference)
            scores["chamfer_reference_camera"] = chamfer(truth.peaks, side.peaks)
        return scores


@METRICS.register_module()
class PoseMetric(FrameMetric):
    """The predicted camera's mean absolute `height_error` (metres) and `pitch_error` (degrees)."""

    def __init__(self) -> None:
        super().__init__("pose")

    def keep(self, sample: Record) -> Record:
        if "pred_camera" not in sample or self.dataset_meta.get("camera_source") in NO_CAMERA:
            return {}
        found, true = map(height_and_pitch, (sample["pred_camera"], sample["views"][0].camera))
        return {"errors": np.abs(np.subtract(found, true))}

    def summarise(self, records: list[Record]) -> dict[str, Any]:
        errors = [record["errors"] for record in records if "errors" in record]
        if not errors:
            return {}
        height, pitch = np.mean(errors, axis=0)
        suffix = LABEL_CAMERA if self.dataset_meta.get("camera_source") == "labels" else ""
        return {f"height_error{suffix}": float(height), f"pitch_error{suffix}": float(np.degrees(pitch))}
