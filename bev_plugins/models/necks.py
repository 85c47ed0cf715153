"""From the backbone's stages to the features that are warped. SHOT is by Song et al. (2021)."""

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn import functional

from ..registry import MODELS


def merge(levels: Sequence[Tensor]) -> Tensor:
    """The sum of (V, C, h_i, w_i) maps, fine to coarse, at the finest one's size."""
    *finer, merged = levels
    for level in reversed(finer):
        merged = level + functional.interpolate(merged, level.shape[2:])
    return merged


@MODELS.register_module()
class MergeNeck(nn.Module):
    """Reduces each stage with a 1 x 1 convolution, and sums them at the finest one's size.

    With one stage and no `num_convs` (3 x 3, normalised), this is the published bottleneck.
    """

    def __init__(self, in_channels: Sequence[int], out_channels: int, num_convs: int = 0) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.laterals = nn.ModuleList(nn.Conv2d(channels, out_channels, 1) for channels in in_channels)
        self.convs = nn.Sequential(
            *(
                ConvModule(out_channels, out_channels, 3, padding=1, norm_cfg={"type": "BN"})
                for _ in range(num_convs)
            )
        )

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        """From (V, C_i, h_i, w_i) maps, fine to coarse, to (V, out_channels, h_0, w_0)."""
        return self.convs(
            merge([lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)])
        )


@MODELS.register_module()
class UpsampleNeck(nn.Module):
    """MVDet's neck: the backbone's last stage with all its channels, enlarged `scale` times."""

    def __init__(self, channels: int, scale: int = 3) -> None:
        super().__init__()
        self.out_channels, self.scale = channels, scale

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        last = stages[-1]
        return functional.interpolate(last, scale_factor=self.scale, mode="bilinear").to(last.dtype)


@MODELS.register_module()
class DilatedReducer(nn.Sequential):
    """SHOT's two dilated 3 x 3 convolutions that narrow the image features before they are warped."""

    def __init__(self, in_channels: int, out_channels: int = 128) -> None:
        super().__init__(
            nn.Conv2d(in_channels, out_channels, 3, padding=2, dilation=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(out_channels, out_channels, 3, padding=2, dilation=2),
        )
        self.out_channels = out_channels


@MODELS.register_module()
class SoftSelection(nn.Module):
    """SHOT's attention: every plane gets all the channels, times its share of each pixel."""

    def __init__(self, in_channels: int, num_planes: int, hidden: int = 64) -> None:
        super().__init__()
        self.out_channels = num_planes * in_channels
        self.logits = nn.Sequential(
            nn.Conv2d(in_channels, hidden, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(hidden, num_planes, 1, bias=False),
        )

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        """(V, D * C, h, w) from (V, C, h, w). Nothing is pooled, so the `content` mask plays no part."""
        shares = self.logits(features).permute(0, 2, 3, 1).softmax(3).to(features.dtype)
        planes = shares[..., None] * features.permute(0, 2, 3, 1)[..., None, :]
        return planes.flatten(3).permute(0, 3, 1, 2)
