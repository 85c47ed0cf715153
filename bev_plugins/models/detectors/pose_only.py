"""The pose network on its own, for pre-training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.structures import InstanceData
from torch import Tensor

from ...registry import MODELS
from ...structures import BEVDataSample
from ..precision import network_precision
from ..wiring import Part
from .base import BEVDetector, require_finite


@MODELS.register_module()
class PoseEstimator(BEVDetector):
    """Predicts `pred_camera`, and nobody. `pose_net` must have a backbone of its own."""

    def __init__(
        self, data_preprocessor: Part, pose_net: Part, precision: str = "auto", init_cfg: Any = None
    ) -> None:
        super().__init__(data_preprocessor, 0.0, precision, init_cfg)
        self.pose_net = MODELS.build(pose_net).to(memory_format=torch.channels_last)

    def extract_feat(self, inputs: Tensor) -> Tensor:
        """(B, 2) metres and radians."""
        with network_precision(self.precision, inputs.device):
            return self.pose_net(inputs)

    def _forward(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Tensor:
        return self.extract_feat(inputs)

    def loss(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        return self.pose_net.loss(self.extract_feat(inputs), samples)

    def predict(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        poses = self.extract_feat(inputs)
        require_finite(poses)
        for sample, camera in zip(samples, self.pose_net.cameras(poses, samples), strict=True):
            sample.pred_camera = camera
            sample.pred_instances = InstanceData(
                positions=np.empty((0, 2)), feet=np.empty((0, 2)), scores=np.empty(0)
            )
        return samples
