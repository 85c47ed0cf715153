"""Non-maximum suppression of points."""

import numpy as np
from scipy.spatial import KDTree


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
