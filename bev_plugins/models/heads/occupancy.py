"""MVDet's heads, which regress sums of Gaussians by mean squared error."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional

from ...geometry import GroundGrid
from ...registry import MODELS
from ...structures import BEVDataSample
from ..losses import without_unlabelled
from ..precision import full_precision, precision_of
from .ground import GroundHead
from .peaks import Peaks
from .view import BOX_EDGES, body_points, feature_boxes, unlabelled_points

HEADROOM = 0.05  # the scores kept for outputs above any useful threshold


@MODELS.register_module()
class OccupancyHead(GroundHead):
    """One dilated convolution, whose raw output is the score.

    Args:
        place_in_cell: Where a person is reported: 0.5 is the cell's centre, and 0 the authors' low corner.
    """

    def __init__(self, in_channels: int, nms_radius: float = 0.5, place_in_cell: float = 0.5) -> None:
        super().__init__(sigma=0.05**0.5, nms_radius=nms_radius)
        self.place_in_cell = place_in_cell
        self.occupancy = nn.Conv2d(in_channels, 1, 3, padding=4, dilation=4, bias=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        with full_precision(features.device):
            occupancy = self.occupancy(features.float())
        return occupancy[:, 0], torch.full_like(occupancy, self.place_in_cell).repeat(1, 2, 1, 1)

    def scores(self, outputs: Tensor) -> Tensor:
        """The outputs, bent near the top to stay below 1. Clamping them would tie the cells of a peak."""
        excess = functional.relu(outputs - (1 - HEADROOM))
        return outputs.clamp(0.0, 1 - HEADROOM) + HEADROOM * excess / (HEADROOM + excess)

    def loss(
        self,
        features: Tensor,
        people: Sequence[InstanceData],
        grids: Sequence[GroundGrid],
        unlabelled: np.ndarray | None = None,
    ) -> dict[str, Tensor]:
        target = self._peaks(people, grids).density(self.sigma / grids[0].cell, features.device)
        occupancy = without_unlabelled(self(features)[0], target, unlabelled, fill=target)
        return {"loss_occupancy": functional.mse_loss(occupancy, target)}


@MODELS.register_module()
class OccupancyViewHead(nn.Module):
    """A map of feet and a map of heads in each view, for training only.

    Args:
        peak: The height of the target's Gaussians.
        sum_views: Adds up the views' errors instead of averaging them.
    """

    sigma = 2.5**0.5  # of the target's Gaussians, in feature pixels

    def __init__(
        self, in_channels: int, hidden: int = 64, peak: float = 1.0, sum_views: bool = False
    ) -> None:
        super().__init__()
        self.peak, self.sum_views = peak, sum_views
        self.maps = nn.Sequential(
            nn.Conv2d(in_channels, hidden, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(hidden, len(BOX_EDGES), 1, bias=False),
        )

    def loss(self, features: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        """From the (views, C, h, w) features of all the samples' views."""
        # In the features' own precision: a float32 copy of MVDet's would take gigabytes.
        with precision_of(features):
            maps = self.maps(features).float()
        per_view = [boxes for sample in samples for boxes in feature_boxes(sample, features.shape[2:])]
        peaks = (
            Peaks.of([body_points(boxes, name) for boxes in per_view], maps[:, 0].shape) for name in BOX_EDGES
        )
        density = torch.stack([each.density(self.sigma, maps.device) for each in peaks], 1)
        unlabelled = np.stack([unlabelled_points(samples, maps.shape[2:], name) for name in BOX_EDGES], 1)
        target = self.peak * density
        maps = without_unlabelled(maps, density, unlabelled, fill=target)
        weight = len(features) / len(samples) if self.sum_views else 1
        return {"loss_views": weight * functional.mse_loss(maps, target)}
