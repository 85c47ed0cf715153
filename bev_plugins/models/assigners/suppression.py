"""Proximity-aware suppression (section 3.3)."""

import numpy as np
from scipy.spatial.distance import pdist

from ...errors import InputError
from ...registry import TASK_UTILS


@TASK_UTILS.register_module()
class ProximitySuppression:
    """Picks the closest pairs of queries, which the head merges before it matches once more.

    Args:
        pairs: How many; the paper's K.
        min_score: Only queries this sure are paired. With 0, the closest pairs are mostly background.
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
        partners, sure = np.arange(len(scores)), np.flatnonzero(scores >= self.min_score)
        distances = pdist(cells[sure]) if self.by == "location" else pdist(features[sure], "cosine")
        first, second = (sure[side] for side in np.triu_indices(len(sure), 1))
        for _ in range(min(self.pairs, len(sure) // 2)):
            closest = distances.argmin()
            if distances[closest] > self.max_distance:
                break
            pair = [first[closest], second[closest]]
            partners[pair] = pair[::-1]
            distances[np.isin(first, pair) | np.isin(second, pair)] = np.inf
        return partners
