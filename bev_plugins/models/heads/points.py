"""A score and a point for each query, and the point matching loss (Eq. 2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...registry import MODELS, TASK_UTILS
from ..decoders import PointTargets, Queries
from ..precision import full_precision

from mmdet.models.layers import MLP  # isort: skip
from mmdet.utils import reduce_mean  # isort: skip

PRIOR_LOGIT = -4.595  # a score of 0.01


@MODELS.register_module()
class BEVPointHead(nn.Module):
    """Shared by all decoder layers, each of which is matched on its own. It runs in float32.

    Args:
        point_weight: Of the L1 term; the paper's omega.
        in_cells: Moves and measures points in cells of the map, whatever the image's size. Otherwise they
            are moved through a sigmoid and measured from 0 to 1, as in Conditional DETR.
        suppression: Adds the loss of the last layer's points after merging close pairs.
        plain_last_layer: With False, that loss replaces the last layer's ordinary one.
    """

    def __init__(
        self,
        in_channels: int,
        assigner: dict[str, Any],
        loss_score: dict[str, Any],
        point_weight: float = 2.5,
        in_cells: bool = False,
        suppression: dict[str, Any] | None = None,
        plain_last_layer: bool = True,
    ) -> None:
        super().__init__()
        self.point_weight, self.in_cells, self.plain_last_layer = point_weight, in_cells, plain_last_layer
        self.score, self.move = nn.Linear(in_channels, 1), MLP(in_channels, in_channels, 2, 3)
        for parameter in (self.score.bias, *self.move.layers[-1].parameters()):
            nn.init.zeros_(parameter)
        self.assigner, self.loss_score = TASK_UTILS.build(assigner), MODELS.build(loss_score)
        self.suppression = TASK_UTILS.build(suppression) if suppression else None

    def forward(self, queries: Queries, layers: slice = slice(None)) -> tuple[Tensor, Tensor]:
        """(L, B, Q) logits and (L, B, Q, 2) points."""
        hidden = queries.hidden[layers].float()
        with full_precision(hidden.device):
            logits = self.score(hidden)[..., 0] + (PRIOR_LOGIT if queries.prior is None else queries.prior)
            if self.in_cells:
                cells = torch.stack([hidden.new_full((), side) for side in queries.map_size[::-1]])
                return logits, queries.reference + self.move(hidden) / cells
            return logits, (self.move(hidden) + queries.reference.logit(1e-5)).sigmoid()

    def loss(self, queries: Queries, targets: Sequence[PointTargets]) -> dict[str, Tensor]:
        logits, points = self(queries)
        unit = np.array(queries.map_size[::-1] if self.in_cells else (1, 1))
        unmerged = slice(None if self.plain_last_layer else -1)
        active = np.ones(logits[unmerged].shape, bool)
        score, point = self._matching_loss(logits[unmerged], points[unmerged], active, targets, unit)
        losses = {"score": score, "point": point}
        if self.suppression:
            logits, points, active = self._merge(logits[-1], points[-1], queries)
            score, point = self._matching_loss(logits[None], points[None], active[None], targets, unit)
            losses["suppressed"] = score + point
        return losses

    def _merge(self, logits: Tensor, points: Tensor, queries: Queries) -> tuple[Tensor, Tensor, np.ndarray]:
        """Gives both of a pair their mean score and midpoint, and marks only the first as still active."""
        assert self.suppression is not None
        scores = logits.sigmoid()
        arrays = _host(scores), _host(points) * queries.map_size[::-1], _host(queries.hidden[-1])
        partners = np.stack([self.suppression.partners(*sample) for sample in zip(*arrays, strict=True)])
        own, index = np.arange(partners.shape[1]), torch.from_numpy(partners).to(logits.device)
        mean_logits = ((scores + scores.gather(1, index)) / 2).logit(1e-6)
        paired = torch.from_numpy(partners != own).to(logits.device)
        midpoints = (points + points.take_along_dim(index[..., None], 1)) / 2
        return mean_logits.where(paired, logits), midpoints, partners >= own

    def _matching_loss(
        self,
        logits: Tensor,
        points: Tensor,
        active: np.ndarray,
        targets: Sequence[PointTargets],
        unit: np.ndarray,
    ) -> tuple[Tensor, Tensor]:
        """The focal and the L1 term, summed over layers and divided by the number of people."""
        host_logits, host_points = _host(logits), _host(points)
        weight, matched = active.astype(np.float32), np.zeros(active.shape, np.float32)
        wanted = np.zeros(points.shape, np.float32)
        for place in np.ndindex(active.shape[:2]):
            target, free = targets[place[1]], np.flatnonzero(active[place])
            unlabelled = target.is_unlabelled(host_points[place])
            # No loss keeps those queries' scores down, and a high one would win a person far from it.
            capped = np.where(unlabelled, np.minimum(host_logits[place], PRIOR_LOGIT), host_logits[place])
            chosen = free[
                self.assigner.assign(capped[free], host_points[place][free] * unit, target.points * unit)
            ]
            weight[place][unlabelled] = 0
            weight[place][chosen] = matched[place][chosen] = ~target.ignore
            wanted[place][chosen] = target.points
        people = reduce_mean(logits.new_tensor(sum((~target.ignore).sum() for target in targets))).clamp(
            min=1
        )
        labels, weights = logits.new_tensor(matched), logits.new_tensor(weight)
        score = self.loss_score(
            logits.reshape(-1, 1), labels.view(-1, 1), weights.view(-1, 1), avg_factor=people
        )
        errors = ((points - points.new_tensor(wanted)).abs() * points.new_tensor(unit)).sum(3)
        return score, self.point_weight * (errors * labels).sum() / people


def _host(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
