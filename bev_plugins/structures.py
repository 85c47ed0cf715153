"""One instant, seen by one or more cameras."""

import numpy as np
from mmengine.structures import BaseDataElement, InstanceData

from .geometry import Camera, Ground, View


class BEVDataSample(BaseDataElement):
    """Everything about one instant but its images. Geometry and labels stay on the host, in float64.

    Metainfo:
        views: One per image.
        ground: The watched area.
        labelled_ground: Where everybody has a label. Elsewhere nothing is learnt as empty, or scored.
            If it is absent, all that the cameras show is labelled.
        sequence, frame, time: Which instant this is; `time` is in seconds.
        image_paths: The original files, one per view.

    Data:
        gt_instances: Absent if the frame is unlabelled, and of length 0 if nobody is there. It has
            `positions` (N, 2) in metres, and may have `ids`, `ignore`, `occluded` and `unplaced` (N,),
            `feet` and `heads` (N, V, 2), and `boxes` (N, V, 4) as (left, top, right, bottom).
            The last three are in each camera's own pixels. They may lie outside the image, and are NaN
            where there is none. An `unplaced` person is labelled in the image only; the position is a guess.
        pred_instances: `positions` (M, 2) in metres and `scores` (M,), by falling score. A single-camera
            model adds `feet` (M, 2), and `heads` if it finds those, in the camera's own pixels.
        pred_heatmap: From a dense model, (rows, columns) scores on its `GroundGrid`.
        pred_camera: From a model that predicts its camera, the one that placed the positions.
    """

    views: tuple[View, ...]
    ground: Ground
    labelled_ground: Ground
    sequence: str
    frame: int
    time: float
    image_paths: tuple[str, ...]
    gt_instances: InstanceData
    pred_instances: InstanceData
    pred_heatmap: np.ndarray
    pred_camera: Camera
