"""Choosing a score threshold."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .detection import match

THRESHOLDS = np.arange(5, 96) / 100
SMOOTHING = 5  # in steps of THRESHOLDS


def error_counts(frames: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], radius: float) -> np.ndarray:
    """Misses plus false alarms at each of `THRESHOLDS`, over frames of (people, detections, scores)."""
    errors = np.zeros(len(THRESHOLDS))
    for people, detections, scores in frames:
        ranked = detections[np.argsort(-scores, kind="stable")]
        counts, which = np.unique((scores > THRESHOLDS[:, None]).sum(1), return_inverse=True)
        hits = np.array([len(match(people, ranked[:count], radius).people) for count in counts])
        errors += (len(people) + counts - 2 * hits)[which]
    return errors


def choose_threshold(frames: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], radius: float) -> float:
    """The threshold with the fewest errors around it: the middle of a flat valley, not a lucky dip."""
    errors = gaussian_filter1d(error_counts(frames, radius), SMOOTHING, mode="nearest")
    best = np.flatnonzero(errors <= errors.min() + 1e-9)
    return float(THRESHOLDS[best[len(best) // 2]])
