"""One query for each person (Eq. 1)."""

import numpy as np
import torch
from mmengine.structures import InstanceData
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...errors import InputError
from ...registry import TASK_UTILS


@TASK_UTILS.register_module()
class HungarianPointAssigner:
    """Minimises the focal cost plus `point_weight` times the L1 distance."""

    def __init__(self, point_weight: float = 2.5) -> None:
        self.point_weight = point_weight
        self.class_cost = TASK_UTILS.build({"type": "FocalLossCost", "eps": 1e-8})

    def assign(self, logits: np.ndarray, points: np.ndarray, people: np.ndarray) -> np.ndarray:
        """For (N, 2) people, the (N,) queries among (Q,) logits and (Q, 2) points."""
        if len(people) > len(points):
            raise InputError(
                f"A frame has {len(people)} people, but only {len(points)} queries can take them. "
                "Raise the decoders' num_queries."
            )
        scored = InstanceData(scores=torch.from_numpy(logits)[:, None])
        class_cost = self.class_cost(scored, InstanceData(labels=torch.zeros(1, dtype=torch.long))).numpy().T
        cost = class_cost + self.point_weight * cdist(people, points, "cityblock")
        return linear_sum_assignment(np.nan_to_num(cost, posinf=0))[1]  # a diverged model shows in its loss
