"""MVDet's neck."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from ...registry import MODELS


@MODELS.register_module()
class UpsampleNeck(nn.Module):
    """The backbone's last stage with all its channels, enlarged `scale` times."""

    def __init__(self, channels: int, scale: int = 3) -> None:
        super().__init__()
        self.out_channels, self.scale = channels, scale

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        last = stages[-1]
        return functional.interpolate(last, scale_factor=self.scale, mode="bilinear").to(last.dtype)
