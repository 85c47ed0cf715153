"""Two other kinds of attention in HAM's place: parts added from outside the package."""

import torch
from torch import Tensor, nn

from bev_plugins.registry import MODELS


def channel_mlp(channels: int, reduction: int) -> nn.Sequential:
    hidden = max(channels // reduction, 1)
    return nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels))


def content_mean(features: Tensor, content: Tensor) -> Tensor:
    """(V, C) from (V, C, h, w) features. (V, 1, h, w) `content` is false on padding."""
    return (features * content).sum((2, 3)) / content.sum((2, 3)).clamp(min=1)


@MODELS.register_module()
class CBAMNeck(nn.Module):
    """CBAM (Woo, Park, Lee and Kweon, 2018) weighs channels, then pixels, alike for every plane."""

    def __init__(self, in_channels: int, num_planes: int, reduction: int = 16) -> None:
        super().__init__()
        self.out_channels = in_channels
        self.mlp = channel_mlp(in_channels, reduction)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        mean = content_mean(features, content)
        peak = features.where(content, features.amin((2, 3), keepdim=True)).amax((2, 3))
        features = features * (self.mlp(mean) + self.mlp(peak)).sigmoid()[..., None, None]
        return features * self.spatial(torch.stack([features.amax(1), features.mean(1)], 1)).sigmoid()


@MODELS.register_module()
class CCGNeck(nn.Module):
    """Conditional channel gating (Abati et al., 2020) turns each channel of each view on or off.

    Training draws the gates with Gumbel noise, and takes the gradient from a sigmoid at `temperature`.
    """

    def __init__(
        self, in_channels: int, num_planes: int, reduction: int = 8, temperature: float = 2 / 3
    ) -> None:
        super().__init__()
        self.out_channels, self.temperature = in_channels, temperature
        self.mlp = channel_mlp(in_channels, reduction)

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        logits = self.mlp(content_mean(features, content)).float()
        if self.training:  # the difference of two Gumbel draws is logistic
            logits = logits + torch.rand_like(logits).logit(1e-6)
        soft = (logits / self.temperature).sigmoid()
        gates = (logits > 0) + (soft - soft.detach())
        return features * gates.to(features.dtype)[..., None, None]
