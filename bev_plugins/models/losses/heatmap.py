"""CornerNet's focal loss, for heatmaps."""

from torch import Tensor, nn
from torch.nn import functional

from ...registry import MODELS


@MODELS.register_module()
class HeatmapFocalLoss(nn.Module):
    """Summed over the cells, and divided by the number of peaks.

    It works on logits. The usual form clamps probabilities, which leaves a confident miss with no gradient.
    """

    def __init__(self, alpha: float = 2.0, beta: float = 4.0) -> None:
        super().__init__()
        self.alpha, self.beta = alpha, beta

    def forward(self, logits: Tensor, target: Tensor) -> Tensor:
        """`target` has the shape of `logits`, and is 1 exactly at the peaks."""
        peaks, score = target == 1, logits.sigmoid()
        at_peaks = (1 - score) ** self.alpha * functional.softplus(-logits)
        elsewhere = (1 - target) ** self.beta * score**self.alpha * functional.softplus(logits)
        return at_peaks.where(peaks, elsewhere).sum() / peaks.sum().clamp(min=1)
