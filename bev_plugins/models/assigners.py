"""Which query learns which person, in BEVCrowdLocator's loss."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from scipy.special import expit

from ..errors import InputError
from ..registry import TASK_UTILS

FOCAL_ALPHA = 0.25


@TASK_UTILS.register_module()
class HungarianPointAssigner:
    """One query for each person (Eq. 1), at the least focal cost plus `point_weight` times L1 distance."""

    def __init__(self, point_weight: float = 2.5) -> None:
        self.point_weight = point_weight

    def assign(self, logits: np.ndarray, points: np.ndarray, people: np.ndarray) -> np.ndarray:
        """For (N, 2) people, the (N,) queries among (Q,) logits and (Q, 2) points."""
        if len(people) > len(points):
            raise InputError(
                f"A frame has {len(people)} people, but only {len(points)} queries can take them. "
                "Raise the decoders' num_queries."
            )
        cost = _focal_cost(expit(logits)) + self.point_weight * cdist(people, points, "cityblock")
        return linear_sum_assignment(np.nan_to_num(cost, posinf=0))[1]  # a diverged model shows in its loss


def _focal_cost(scores: np.ndarray) -> np.ndarray:
    """The focal loss of a match, less that of none. MMDetection's takes longer than the matching itself."""
    matched, unmatched = (-np.log(right + 1e-8) * (1 - right) ** 2 for right in (scores, 1 - scores))
    return FOCAL_ALPHA * matched - (1 - FOCAL_ALPHA) * unmatched


@TASK_UTILS.register_module()
class ProximitySuppression:
    """Section 3.3: picks the closest pairs of queries, which the head merges before it matches once more.

    Args:
        pairs: How many; the paper's K.
        min_score: Only queries this confident are paired. With 0, the closest pairs are mostly background.
        max_distance: Pairs farther apart are left alone.
        by: "location" is Euclidean distance in cells of the decoder's map, and "feature" is cosine
            distance between the decoder's outputs.
    """

    def __init__(
        self, pairs: int = 2, min_score: float = 0.35, max_distance: float | None = None, by: str = "location"
    ) -> None:
        if by not in ("location", "feature"):
            raise InputError(f"ProximitySuppression's by is '{by}'. Make it 'location' or 'feature'.")
        self.pairs, self.min_score, self.by = pairs, min_score, by
        self.max_distance = np.inf if max_distance is None else max_distance

    def partners(self, scores: np.ndarray, cells: np.ndarray, features: np.ndarray) -> np.ndarray:
        """(Q,) the query that each merges with, or itself, from (Q,) scores, (Q, 2) and (Q, C)."""
        partners, confident = np.arange(len(scores)), np.flatnonzero(scores >= self.min_score)
        distances = pdist(cells[confident]) if self.by == "location" else pdist(features[confident], "cosine")
        first, second = (confident[side] for side in np.triu_indices(len(confident), 1))
        for _ in range(min(self.pairs, len(confident) // 2)):
            closest = distances.argmin()
            if distances[closest] > self.max_distance:
                break
            pair = [first[closest], second[closest]]
            partners[pair] = pair[::-1]
            distances[np.isin(first, pair) | np.isin(second, pair)] = np.inf
        return partners
