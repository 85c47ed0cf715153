"""People as peaks on the ground map."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.structures import InstanceData
from scipy.spatial import KDTree
from torch import Tensor, nn

from ...geometry import GroundGrid
from ...registry import MODELS
from ..losses import without_unlabelled
from .peaks import PRIOR_LOGIT, OutputConv, Peaks


class GroundHead(nn.Module, ABC):
    """`forward` gives (B, rows, columns) outputs, and (B, 2, rows, columns) offsets from the cells' corners.

    `loss` takes the features, each sample's people and grid, and (B, rows, columns) flags of the cells that
    are unlabelled, which it must not learn as empty.

    Args:
        sigma: Of the target's Gaussians, in metres.
        nms_radius: In metres.
    """

    def __init__(self, sigma: float, nms_radius: float) -> None:
        super().__init__()
        self.sigma, self.nms_radius = sigma, nms_radius

    @abstractmethod
    def scores(self, outputs: Tensor) -> Tensor:
        """From 0 to 1, in the outputs' order."""

    def decode(
        self, heatmap: np.ndarray, offsets: np.ndarray, grid: GroundGrid, threshold: float
    ) -> InstanceData:
        """The (rows, columns) cells above the threshold, moved by (2, rows, columns) offsets, after NMS."""
        rows, columns = np.nonzero(heatmap > threshold)
        positions = grid.to_metres(np.column_stack([columns, rows]) + offsets[:, rows, columns].T)
        scores = heatmap[rows, columns]
        kept = greedy_nms(positions, scores, self.nms_radius)
        return InstanceData(positions=positions[kept], scores=scores[kept])

    @staticmethod
    def _peaks(people: Sequence[InstanceData], grids: Sequence[GroundGrid]) -> Peaks:
        points = [grid.to_map(each.positions) for each, grid in zip(people, grids, strict=True)]
        return Peaks.of(points, (len(grids), *grids[0].shape))


@MODELS.register_module()
class HeatmapHead(GroundHead):
    """A score for each cell, and an offset from the cell's corner to the person.

    Args:
        offset_radius: Cells up to this many from a person's own also learn the way to that person. Their
            detections then gather at one point, where suppression removes them.
        prior_logit: The heatmap's bias before training.
    """

    def __init__(
        self,
        in_channels: int,
        loss_heatmap: dict[str, Any],
        sigma: float = 0.25,
        offset_radius: int = 0,
        nms_radius: float = 0.5,
        prior_logit: float = PRIOR_LOGIT,
    ) -> None:
        super().__init__(sigma, nms_radius)
        self.offset_radius = offset_radius
        self.heatmap = OutputConv(in_channels, 1, prior_logit)
        self.offset = OutputConv(in_channels, 2)
        self.loss_heatmap = MODELS.build(loss_heatmap)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, rows, columns) logits, and (B, 2, rows, columns) offsets in cells."""
        features = features.float()
        return self.heatmap(features)[:, 0], self.offset(features)

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid()

    def loss(
        self,
        features: Tensor,
        people: Sequence[InstanceData],
        grids: Sequence[GroundGrid],
        unlabelled: np.ndarray | None = None,
    ) -> dict[str, Tensor]:
        logits, offsets = self(features)
        peaks = self._peaks(people, grids)
        target = peaks.heatmap(self.sigma / grids[0].cell, logits.device)
        return {
            "loss_heatmap": self.loss_heatmap(without_unlabelled(logits, target, unlabelled), target),
            "loss_offset": peaks.offset_loss(offsets, self.offset_radius),
        }


def greedy_nms(positions: np.ndarray, scores: np.ndarray, radius: float) -> np.ndarray:
    """Indices into (N, 2) positions, by falling score, without any at `radius` or less from a kept one."""
    order = np.argsort(-scores, kind="stable")
    tree, waiting, kept = KDTree(positions[order]), np.ones(len(order), bool), []
    rank = 0
    while rank < len(order) and waiting[rank]:
        kept.append(rank)
        waiting[tree.query_ball_point(tree.data[rank], radius + 1e-9)] = False
        rank += int(waiting[rank:].argmax())
    return order[kept]
