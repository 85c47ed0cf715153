"""Networks over one map, in the image or on the ground."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn

from ..registry import MODELS

from mmdet.models.layers import DetrTransformerEncoder, SinePositionalEncoding  # isort: skip

DROPOUT = 0.1  # as in DETR, and every transformer here


@MODELS.register_module()
class ResidualConvs(nn.ModuleList):
    """One residual 3 x 3 convolution for each of `dilations`. It keeps a (B, C, h, w) map's shape."""

    def __init__(
        self, in_channels: int, dilations: Sequence[int], norm_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(
            ConvModule(in_channels, in_channels, 3, padding=dilation, dilation=dilation, norm_cfg=norm_cfg)
            for dilation in dilations
        )
        self.out_channels = in_channels

    def forward(self, features: Tensor) -> Tensor:
        for block in self:
            features = features + block(features)
        return features


class PlacedPyramid(nn.ModuleList):
    """A strided convolution for each of `channels`. Each also reads its pixels' coordinates."""

    def __init__(self, in_channels: int, channels: Sequence[int]) -> None:
        super().__init__(
            ConvModule(before + 2, after, 3, stride=2, padding=1, norm_cfg={"type": "BN"})
            for before, after in zip([in_channels, *channels], channels, strict=False)
        )

    def forward(self, features: Tensor) -> list[Tensor]:
        """The (B, C, h, w) features, then each coarser map."""
        levels = [features]
        for conv in self:
            maps = levels[-1].permute(0, 2, 3, 1)
            axes = (torch.linspace(-1, 1, count, device=maps.device) for count in maps.shape[1:3])
            places = torch.stack(torch.meshgrid(*axes, indexing="ij"), 2).to(maps.dtype)
            levels.append(
                conv(torch.cat([maps, places.expand(len(maps), -1, -1, -1)], 3).permute(0, 3, 1, 2))
            )
        return levels


def tokens(maps: Tensor) -> Tensor:
    """(B, C, h, w) to (B, h * w, C)."""
    return maps.flatten(2).transpose(1, 2)


def sine_positions(maps: Tensor) -> Tensor:
    """DETR's position code for the tokens of (B, C, h, w) maps, as (B, h * w, C)."""
    return tokens(SinePositionalEncoding(maps.shape[1] // 2, normalize=True)(None, maps))


def layer_options(channels: int, num_heads: int, hidden: int, dropout: float = DROPOUT) -> dict[str, Any]:
    """For a layer of MMDetection's DETR encoder or decoder."""
    attention = {"embed_dims": channels, "num_heads": num_heads, "attn_drop": dropout, "proj_drop": dropout}
    feed_forward = {"embed_dims": channels, "feedforward_channels": hidden, "ffn_drop": dropout}
    return {"self_attn_cfg": attention, "ffn_cfg": feed_forward}


def xavier_matrices(module: nn.Module) -> None:
    for parameter in module.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter)


def zero_weights(*layers: nn.Linear) -> None:
    """For the ends of residual branches. Random ones add much the same to each token, until all are alike."""
    for layer in layers:
        nn.init.zeros_(layer.weight)


@MODELS.register_module()
class TransformerMapEncoder(nn.Module):
    """DETR's encoder: a 1 x 1 projection to `channels`, then self-attention over all positions."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 256,
        num_layers: int = 6,
        num_heads: int = 8,
        hidden: int = 2048,
    ) -> None:
        super().__init__()
        self.out_channels = channels
        self.projection = nn.Conv2d(in_channels, channels, 1)
        layer = layer_options(channels, num_heads, hidden)
        self.transformer = DetrTransformerEncoder(num_layers, layer)
        xavier_matrices(self.transformer)
        for each in self.transformer.layers:
            zero_weights(each.self_attn.attn.out_proj, each.ffn.layers[1])

    def forward(self, features: Tensor) -> Tensor:
        """(B, channels, h, w) from (B, in_channels, h, w)."""
        maps = self.projection(features)
        encoded = self.transformer(tokens(maps), sine_positions(maps), None)
        return encoded.transpose(1, 2).unflatten(2, maps.shape[2:])
