"""The dense detector's encoders, which join the views on the ground.

Those with `num_views` take a fixed set of cameras in a fixed order, as published.
"""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..registry import MODELS
from .encoders import DROPOUT, ResidualConvs, sine_positions, tokens, xavier_matrices

from mmcv.cnn.bricks.transformer import FFN  # isort: skip
from mmcv.ops import multi_scale_deform_attn as deformable  # isort: skip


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


class ShadowAttention(deformable.MultiScaleDeformableAttention):
    """MMCV's layer, for levels of one size, where each token looks around its own place in every level.

    MMCV's `forward` reads the sizes from a tensor, which stalls a GPU and cannot be exported.
    """

    def forward(self, values: Tensor, codes: Tensor, height: int, width: int) -> Tensor:
        """The (B, V * height * width, C) values plus what they gather. `codes` go to the queries only."""
        queries = values + codes
        offsets = self.sampling_offsets(queries).unflatten(2, (self.num_heads, self.num_levels, -1, 2))
        weights = self.attention_weights(queries).unflatten(2, (self.num_heads, -1)).float().softmax(3)
        across, down = (torch.arange(count, device=values.device) + 0.5 for count in (width, height))
        centres = torch.stack(torch.meshgrid(across, down, indexing="xy"), 2).flatten(0, 1)
        places = centres.repeat(self.num_levels, 1)[:, None, None, None] + offsets
        gathered = deformable.multi_scale_deformable_attn_pytorch(
            self.value_proj(values).unflatten(2, (self.num_heads, -1)).float(),
            [(height, width)] * self.num_levels,
            places / (centres[-1] + 0.5),
            weights,
        )
        return values + self.dropout(self.output_proj(gathered))


class ShadowLayer(nn.Module):
    def __init__(self, channels: int, num_views: int, hidden: int) -> None:
        super().__init__()
        self.attention = ShadowAttention(channels, num_levels=num_views, dropout=DROPOUT, batch_first=True)
        self.feed_forward = FFN(channels, hidden, ffn_drop=DROPOUT)
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(2))

    def forward(self, values: Tensor, codes: Tensor, height: int, width: int) -> Tensor:
        return self.norms[1](self.feed_forward(self.norms[0](self.attention(values, codes, height, width))))


@MODELS.register_module()
class ShadowTransformer(nn.Module):
    """MVDeTr's (Hou and Zheng, 2021), in which each camera is a level of deformable attention.

    It halves each view's map, lets the views attend to each other, merges them, and scales back up. Each of
    8 heads reads 4 points in each view.
    """

    def __init__(
        self,
        in_channels: int,
        num_views: int,
        channels: int = 128,
        num_layers: int = 3,
        hidden: int = 512,
    ) -> None:
        super().__init__()
        self.num_views, self.out_channels = num_views, channels
        self.per_view = relu_conv(in_channels, channels, stride=2)
        self.layers = nn.ModuleList(ShadowLayer(channels, num_views, hidden) for _ in range(num_layers))
        self.merge = nn.Sequential(nn.Conv2d(num_views * channels, channels, 1), nn.ReLU(inplace=True))
        self.output = relu_conv(channels, channels)
        xavier_matrices(self)
        for module in self.modules():
            if isinstance(module, ShadowAttention):
                module.init_weights()
        self.camera_codes = nn.Parameter(torch.randn(num_views, 1, channels))

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        maps = self.per_view(all_views(samples, self.num_views))
        height, width = maps.shape[2:]
        codes = (sine_positions(maps[:1]) + self.camera_codes).flatten(0, 1)
        values = tokens(maps).reshape(len(samples), -1, self.out_channels)
        for layer in self.layers:
            values = layer(values, codes, height, width)
        views = values.unflatten(1, (self.num_views, height, width)).unbind(1)
        merged = self.merge(torch.cat(views, 3).permute(0, 3, 1, 2))
        return self.output(functional.interpolate(merged, samples[0][0].shape[2:], mode="bilinear"))


@MODELS.register_module()
class PooledGroundNet(nn.Module):
    """Reads each view's column of planes, pools over the views that see the cell, then convolves.

    Args:
        view_channels: The width of what one view says about one cell.
        dilations: One residual 3 x 3 convolution for each.
    """

    def __init__(
        self,
        in_channels: int,
        view_channels: int = 32,
        channels: int = 48,
        dilations: Sequence[int] = (1, 2, 4, 1),
    ) -> None:
        super().__init__()
        self.out_channels = channels
        self.per_view = ConvModule(in_channels, view_channels, 1)
        self.joint = ConvModule(2 * view_channels, channels, 1)
        self.blocks = ResidualConvs(channels, dilations)

    def forward(self, samples: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """(B, channels, rows, columns) from what the view transformer gave for each sample."""
        ground = self.joint(torch.stack([self._pool(*sample) for sample in samples]).permute(0, 3, 1, 2))
        return self.blocks(ground)

    def _pool(self, maps: Tensor, visible: Tensor) -> Tensor:
        """(rows, columns, 2 * view_channels): the mean and the maximum."""
        views = self.per_view(maps).permute(0, 2, 3, 1)
        seen = visible.permute(0, 2, 3, 1).to(views.dtype)
        views = views * seen  # after a ReLU, zero never wins the maximum
        mean = views.sum(0) / seen.sum(0).clamp(min=1)
        return torch.cat([mean.to(views.dtype), views.amax(0)], -1)
