"""CBAM (Woo, Park, Lee and Kweon, 2018) in HAM's place: a part added from outside the package."""

import torch
from torch import Tensor, nn

from bev_plugins.registry import MODELS


@MODELS.register_module()
class CBAMNeck(nn.Module):
    """Weighs channels, then pixels, alike for every plane. The planes then take equal slices of channels."""

    def __init__(self, in_channels: int, num_planes: int, reduction: int = 16) -> None:
        super().__init__()
        self.out_channels, hidden = in_channels, max(in_channels // reduction, 1)
        self.mlp = nn.Sequential(nn.Linear(in_channels, hidden), nn.ReLU(), nn.Linear(hidden, in_channels))
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        """Keeps the shape of (V, C, h, w) features. (V, 1, h, w) `content` is false on padding."""
        mean = (features * content).sum((2, 3)) / content.sum((2, 3)).clamp(min=1)
        peak = features.where(content, features.amin((2, 3), keepdim=True)).amax((2, 3))
        features = features * (self.mlp(mean) + self.mlp(peak)).sigmoid()[..., None, None]
        return features * self.spatial(torch.stack([features.amax(1), features.mean(1)], 1)).sigmoid()
