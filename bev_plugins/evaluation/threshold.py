"""Choosing a score threshold."""

from collections.abc import Sequence

import numpy as np

from .detection import match

THRESHOLDS = np.arange(5, 96) / 100
TOLERANCE = 0.01  # one point of MODA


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
    """The middle of the thresholds that score nearly as well as the best, which may be a lucky dip."""
    errors = error_counts(frames, radius)
    people = sum(len(frame[0]) for frame in frames)
    good = THRESHOLDS[errors <= errors.min() + TOLERANCE * people]
    return float(good[len(good) // 2])
