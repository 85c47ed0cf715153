"""What the BEV branch adds to the image branch's encoding (section 3.2). Either starts at nothing."""

from torch import Tensor, nn

from ...registry import MODELS
from ..view_transformers.ground_warp import Warp


def _mlp(width: int, hidden: int) -> nn.Module:
    last = nn.Linear(hidden, width)
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(inplace=True), last)


@MODELS.register_module()
class WarpFusion(nn.Module):
    """Warps the BEV encoding back into the image, and passes each position through an MLP."""

    def __init__(self, in_channels: int, hidden: int) -> None:
        super().__init__()
        self.mlp = _mlp(in_channels, hidden)

    def forward(self, encoded: Tensor, warp: Warp) -> Tensor:
        """From the (B, C, rows, columns) map to the image's (B, C, h, w); zero beyond the map."""
        return self.mlp(warp.to_image(encoded).permute(0, 2, 3, 1)).permute(0, 3, 1, 2) * warp.mapped


@MODELS.register_module()
class TokenFusion(nn.Module):
    """An MLP across the positions, which ignores the camera. Map and image must both have `num_tokens`."""

    def __init__(self, in_channels: int, hidden: int, num_tokens: int) -> None:
        super().__init__()
        self.mlp = _mlp(num_tokens, hidden)

    def forward(self, encoded: Tensor, warp: Warp) -> Tensor:
        return self.mlp(encoded.flatten(2)).unflatten(2, warp.on_map.shape[1:3])
