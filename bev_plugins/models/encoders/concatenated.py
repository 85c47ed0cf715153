"""The published ground nets, for a fixed set of cameras in a fixed order."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError
from ...registry import MODELS


def relu_conv(in_channels: int, out_channels: int, dilation: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, dilation, dilation), nn.ReLU(inplace=True)
    )


def all_views(samples: Sequence[tuple[Tensor, Tensor]], num_views: int) -> Tensor:
    """(B * V, C, rows, columns) from what the view transformer gave for each sample."""
    for maps, _ in samples:
        if len(maps) != num_views:
            raise InputError(
                f"The model takes {num_views} cameras, but this frame has {len(maps)}. "
                "Set model.encoder.num_views and train again, or use a _fast config, which takes any number."
            )
    return samples[0][0] if len(samples) == 1 else torch.cat([maps for maps, _ in samples])


def _side_by_side(maps: Tensor, num_views: int) -> Tensor:
    """(B, V * C + 2, h, w) from (B * V, C, h, w): each sample's views, then two coordinate maps."""
    views = maps.permute(0, 2, 3, 1).unflatten(0, (-1, num_views))
    across, down = (torch.linspace(-1, 1, maps.shape[axis], device=maps.device) for axis in (3, 2))
    coordinates = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1).to(maps.dtype)
    return torch.cat([*views.unbind(1), coordinates.expand(len(views), -1, -1, -1)], 3).permute(0, 3, 1, 2)


@MODELS.register_module()
class ConvGroundNet(nn.Module):
    """Concatenates the views and two coordinate maps at half size, convolves them, and scales back up."""

    def __init__(self, in_channels: int, num_views: int, channels: int = 128) -> None:
        super().__init__()
        self.num_views, self.out_channels = num_views, channels
        self.per_view = relu_conv(in_channels, channels, stride=2)
        self.joint = nn.Sequential(
            relu_conv(num_views * channels + 2, channels),
            relu_conv(channels, channels, 2),
            relu_conv(channels, channels, 4),
        )
        self.output = relu_conv(channels, channels)

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        joint = self.joint(_side_by_side(self.per_view(all_views(samples, self.num_views)), self.num_views))
        return self.output(functional.interpolate(joint, samples[0][0].shape[2:], mode="bilinear"))


@MODELS.register_module()
class WideGroundNet(nn.Module):
    """MVDet's: concatenates the views and two coordinate maps at full size, and convolves them twice."""

    def __init__(self, in_channels: int, num_views: int, channels: int = 512) -> None:
        super().__init__()
        self.num_views, self.out_channels = num_views, channels
        self.joint = nn.Sequential(
            relu_conv(num_views * in_channels + 2, channels), relu_conv(channels, channels, 2)
        )

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        return self.joint(_side_by_side(all_views(samples, self.num_views), self.num_views))
