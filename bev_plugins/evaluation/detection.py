"""MODA, MODP, precision and recall. Distances are in any one unit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


@dataclass(frozen=True)
class Matches:
    """Matched pairs: (M,) indices into the true people and into the detections, and (M,) distances."""

    people: np.ndarray
    detections: np.ndarray
    distances: np.ndarray


def match(people: np.ndarray, detections: np.ndarray, radius: float) -> Matches:
    """Pairs (N, 2) people and (M, 2) detections up to `radius` apart: most pairs, then least distance."""
    distances = cdist(people, detections)
    allowed = distances <= radius * (1 + 1e-9)
    forbidden = 2 * radius * (min(distances.shape) + 1)  # dearer than all the allowed pairs together
    rows, columns = linear_sum_assignment(np.where(allowed, distances, forbidden))
    kept = allowed[rows, columns]
    return Matches(rows[kept], columns[kept], distances[rows, columns][kept])


def detection_scores(
    frames: Iterable[tuple[np.ndarray, np.ndarray]], radius: float
) -> dict[str, float | None]:
    """Scores each frame's (people, detections), pooling the counts. Every frame counts, however empty.

    Rates are in percent. MODA can be negative. With nobody in any frame, MODA and recall are undefined: None.
    """
    people = detections = hits = 0
    closeness = 0.0
    for truth, found in frames:
        distances = match(truth, found, radius).distances
        people, detections, hits = people + len(truth), detections + len(found), hits + len(distances)
        closeness += float((1 - distances / radius).clip(min=0).sum())
    false_alarms, misses = detections - hits, people - hits
    return {
        "MODA": 100 * (1 - (false_alarms + misses) / people) if people else None,
        "MODP": 100 * closeness / max(hits, 1),
        "precision": 100 * hits / max(detections, 1),
        "recall": 100 * hits / people if people else None,
        "TP": hits,
        "FP": false_alarms,
        "FN": misses,
    }
