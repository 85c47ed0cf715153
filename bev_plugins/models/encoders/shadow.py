"""MVDeTr's shadow transformer (Hou and Zheng, 2021): each camera is a level of deformable attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...registry import MODELS
from .concatenated import all_views, relu_conv
from .transformer import DROPOUT, sine_positions, tokens, xavier_matrices

from mmcv.cnn.bricks.transformer import FFN  # isort: skip
from mmcv.ops import multi_scale_deform_attn as deformable  # isort: skip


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
    """Halves each view's map, lets the views attend to each other, merges them, and scales back up.

    It takes a fixed set of cameras in a fixed order. Each of 8 heads reads 4 points in each view.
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
