"""Choosing a score threshold."""

from collections.abc import Sequence

import numpy as np

from .detection import Frame, judge

THRESHOLDS = np.arange(5, 96) / 100
TOLERANCE = 0.01  # one point of MODA


def error_counts(frames: Sequence[tuple[Frame, np.ndarray]], radius: float) -> np.ndarray:
    """Misses plus false alarms at each of `THRESHOLDS`, over frames and their detections' (M,) scores."""
    errors = np.zeros(len(THRESHOLDS))
    for frame, scores in frames:
        kept = scores > THRESHOLDS[:, None]
        _, distinct, which = np.unique(kept.sum(1), return_index=True, return_inverse=True)
        outcomes = [judge(frame.keeping(mask), radius) for mask in kept[distinct]]
        errors += np.array([len(outcome.misses) + len(outcome.false_alarms) for outcome in outcomes])[which]
    return errors


def choose_threshold(frames: Sequence[tuple[Frame, np.ndarray]], radius: float) -> float:
    """One of the thresholds that score nearly as well as the best, which itself may be a lucky dip.

    It is a quarter of the way up them, since a model is less sure of frames that it has not learnt.
    """
    errors = error_counts(frames, radius)
    people = sum(len(frame.people) - np.count_nonzero(frame.ignored) for frame, _ in frames)
    good = THRESHOLDS[errors <= errors.min() + TOLERANCE * people]
    return float(good[len(good) // 4])
