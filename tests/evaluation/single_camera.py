"""Made-up results of a single-camera model."""

import numpy as np
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from bev_plugins.geometry import View, bev_window, pitched_camera
from bev_plugins.structures import BEVDataSample

# Its window reaches from 5.1 to 17.7 m ahead, and 8.4 m to each side.
CAMERA = pitched_camera("mast", (384, 512), (465, 468), 8, np.radians(35))


def result(people, found, pred_camera=None, sequence="a", frame=1, **flags):
    """`found` is where the predicted feet truly are, in metres. With `people` None there are no labels."""
    where = dict(sequence=sequence, frame=frame, time=0.0)
    sample = BEVDataSample(metainfo=dict(views=(View.of(CAMERA),), ground=bev_window(CAMERA), **where))
    if people is not None:
        flags = {name: np.array(values, bool) for name, values in flags.items()}
        sample.gt_instances = InstanceData(positions=np.array(people, float).reshape(-1, 2), **flags)
    feet, _ = CAMERA.project_plane(np.array(found, float).reshape(-1, 2))
    sample.pred_instances = InstanceData(
        feet=feet, positions=(pred_camera or CAMERA).to_plane(feet), scores=np.full(len(feet), 0.75)
    )
    if pred_camera:
        sample.pred_camera = pred_camera
    return sample


def evaluate(metrics, samples, **metainfo):
    evaluator = Evaluator(metrics)
    evaluator.dataset_meta = dict(match_radius=1.0, **metainfo)
    evaluator.process(samples)
    return evaluator.evaluate(len(samples))
