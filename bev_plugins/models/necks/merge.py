"""One narrow feature map from the backbone's stages."""

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn import functional

from ...registry import MODELS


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
        *finer, merged = (lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True))
        for stage in reversed(finer):
            merged = stage + functional.interpolate(merged, stage.shape[2:])
        return self.convs(merged)
