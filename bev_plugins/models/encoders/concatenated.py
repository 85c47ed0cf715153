"""The published ground net, for a fixed set of cameras in a fixed order."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError
from ...registry import MODELS


def _conv(in_channels: int, out_channels: int, dilation: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, dilation, dilation), nn.ReLU(inplace=True)
    )


@MODELS.register_module()
class ConvGroundNet(nn.Module):
    """Concatenates the views and two coordinate maps at half size, convolves them, and scales back up."""

    def __init__(self, in_channels: int, num_views: int, channels: int = 128) -> None:
        super().__init__()
        self.num_views, self.out_channels = num_views, channels
        self.per_view = _conv(in_channels, channels, stride=2)
        self.joint = nn.Sequential(
            _conv(num_views * channels + 2, channels),
            _conv(channels, channels, 2),
            _conv(channels, channels, 4),
        )
        self.output = _conv(channels, channels)

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        joint = self.joint(torch.stack([self._concatenate(maps) for maps, _ in samples]).permute(0, 3, 1, 2))
        return self.output(functional.interpolate(joint, samples[0][0].shape[2:], mode="bilinear"))

    def _concatenate(self, maps: Tensor) -> Tensor:
        """(rows / 2, columns / 2, V * channels + 2) from (V, C, rows, columns)."""
        if len(maps) != self.num_views:
            raise InputError(
                f"The model takes {self.num_views} cameras, but this frame has {len(maps)}. "
                "Set model.encoder.num_views and train again, or use a _fast config, which takes any number."
            )
        views = self.per_view(maps).permute(0, 2, 3, 1)
        across, down = (torch.linspace(-1, 1, views.shape[axis], device=views.device) for axis in (2, 1))
        coordinates = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1).to(views.dtype)
        return torch.cat([*views, coordinates], -1)
