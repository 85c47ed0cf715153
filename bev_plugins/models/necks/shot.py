"""SHOT's parts (Song, Wu, Yang, Zhang, Li and Yuan, 2021)."""

from torch import Tensor, nn

from ...registry import MODELS


@MODELS.register_module()
class DilatedReducer(nn.Sequential):
    """Two dilated 3 x 3 convolutions that narrow the image features before they are warped."""

    def __init__(self, in_channels: int, out_channels: int = 128) -> None:
        super().__init__(
            nn.Conv2d(in_channels, out_channels, 3, padding=2, dilation=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(out_channels, out_channels, 3, padding=2, dilation=2),
        )
        self.out_channels = out_channels


@MODELS.register_module()
class SoftSelection(nn.Module):
    """Shares each pixel out among the planes. Every plane gets all the channels, times its share."""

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
