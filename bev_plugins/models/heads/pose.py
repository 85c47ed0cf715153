"""The camera's height and pitch, from its picture (Eq. 3)."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from ...geometry import Camera, height_and_pitch, with_pose
from ...registry import MODELS
from ...structures import BEVDataSample
from ..encoders import PlacedPyramid
from ..precision import full_precision

TYPICAL_HEIGHT = 8.0  # metres; where the prediction starts
LOWEST_HEIGHT, LOWEST_PITCH = 0.5, math.radians(2)  # the ground's geometry divides by both


def _regressor(inputs: int, dropout: float) -> nn.Module:
    hidden = nn.Linear(inputs, 512), nn.ReLU(), nn.Linear(512, 128), nn.ReLU()
    return nn.Sequential(nn.Dropout(dropout), *hidden, nn.Dropout(dropout), nn.Linear(128, 1))


@MODELS.register_module()
class CameraPoseNet(BaseModule):
    """BEV-Net's pose network: features pooled to 2 x 2, and three linear layers each for height and pitch.

    Args:
        in_channels: Of the features that it reads.
        backbone: Its own, as published. Without one it reads the detector's features.
        conv_channels: A strided convolution for each, before the pooling. They also read each pixel's
            coordinates, since the pose shows in how people's size changes over the image.
    """

    predicts_pose = True  # so the warp can be differentiated, and the map is BEV-Net's window

    def __init__(
        self,
        in_channels: int,
        backbone: dict[str, Any] | None = None,
        conv_channels: Sequence[int] = (),
        dropout: float = 0.5,
        pitch_weight: float = 2.0,
        height_weight: float = 0.02,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg)
        self.pitch_weight, self.height_weight = pitch_weight, height_weight
        self.backbone = MODELS.build(backbone) if backbone else None
        self.convs = PlacedPyramid(in_channels, conv_channels)
        width = [in_channels, *conv_channels][-1]
        self.height, self.pitch = (_regressor(4 * width, dropout) for _ in range(2))

    def forward(self, images: Tensor, features: Tensor | None = None) -> Tensor:
        """(B, 2) metres and radians, from (B, 3, H, W) images or the detector's (B, C, h, w) features."""
        maps = self.convs(self.backbone(images)[-1] if self.backbone else features)[-1]
        with full_precision(maps.device):
            pooled = functional.adaptive_avg_pool2d(maps.float(), 2).flatten(1)
            return torch.cat(
                [self.height(pooled) + TYPICAL_HEIGHT, self.pitch(pooled).sigmoid() * math.pi / 2], 1
            )

    def loss(self, poses: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        true = poses.new_tensor([height_and_pitch(sample.views[0].camera) for sample in samples])
        height, pitch = (poses - true).square().mean(0)
        return {"loss_height": self.height_weight * height, "loss_pitch": self.pitch_weight * pitch}

    @staticmethod
    def pitches(poses: Tensor) -> Tensor:
        return poses[:, 1].clamp(min=LOWEST_PITCH)

    @staticmethod
    def cameras(poses: Tensor, samples: Sequence[BEVDataSample]) -> list[Camera]:
        """Of each sample's camera, only the name, size and focal lengths are kept."""
        return [
            with_pose(sample.views[0].camera, max(height, LOWEST_HEIGHT), max(pitch, LOWEST_PITCH))
            for sample, (height, pitch) in zip(samples, poses.tolist(), strict=True)
        ]
