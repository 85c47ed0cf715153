"""MODA, MODP, precision and recall, and the score threshold to report them at. Distances are in one unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

THRESHOLDS = np.arange(5, 96) / 100
TOLERANCE = 0.01  # one point of MODA


class Frame(NamedTuple):
    """One labelled instant.

    Attributes:
        people: (N, 2).
        detections: (M, 2). One that is NaN, as feet above the horizon are, matches nobody.
        ignored: (N,), who is never a miss, and makes a detection neither a hit nor a false alarm.
        outside: (M,), which detections are dropped unless they match somebody.
    """

    people: np.ndarray
    detections: np.ndarray
    ignored: np.ndarray | bool = False
    outside: np.ndarray | bool = False

    def keeping(self, kept: np.ndarray) -> Frame:
        """The frame with only those detections that the (M,) mask names."""
        outside = np.broadcast_to(self.outside, len(self.detections))
        return self._replace(detections=self.detections[kept], outside=outside[kept])


@dataclass(frozen=True)
class Outcomes:
    """Indices of the detections that hit, with their distances; of the people missed; of the false alarms."""

    hits: np.ndarray
    distances: np.ndarray
    misses: np.ndarray
    false_alarms: np.ndarray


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
    forbidden = 2 * radius * (min(distances.shape) + 1)  # costlier than all the allowed pairs together
    rows, columns = linear_sum_assignment(np.where(allowed, distances, forbidden))
    kept = allowed[rows, columns]
    return Matches(rows[kept], columns[kept], distances[rows, columns][kept])


def judge(frame: Frame, radius: float) -> Outcomes:
    """Matches against everybody first, as MOTChallenge does, and only then sets the ignored aside."""
    pairs = match(frame.people, frame.detections, radius)
    ignored = np.broadcast_to(frame.ignored, len(frame.people))
    counted = ~ignored[pairs.people]
    missed, false = ~ignored, ~np.broadcast_to(frame.outside, len(frame.detections))
    missed[pairs.people] = false[pairs.detections] = False
    return Outcomes(
        pairs.detections[counted], pairs.distances[counted], np.flatnonzero(missed), np.flatnonzero(false)
    )


def detection_scores(frames: Iterable[tuple[Any, ...]], radius: float) -> dict[str, float | None]:
    """Scores each `Frame`, or plain (people, detections), pooling the counts. Empty frames count too.

    Rates are in percent. MODA can be negative. With nobody in any frame, MODA and recall are undefined: None.
    """
    outcomes = [judge(Frame(*frame), radius) for frame in frames]
    hits = sum(len(outcome.hits) for outcome in outcomes)
    misses = sum(len(outcome.misses) for outcome in outcomes)
    false_alarms = sum(len(outcome.false_alarms) for outcome in outcomes)
    closeness = sum(float((1 - outcome.distances / radius).clip(min=0).sum()) for outcome in outcomes)
    people, detections = hits + misses, hits + false_alarms
    return {
        "MODA": 100 * (1 - (false_alarms + misses) / people) if people else None,
        "MODP": 100 * closeness / max(hits, 1),
        "precision": 100 * hits / max(detections, 1),
        "recall": 100 * hits / people if people else None,
        "TP": hits,
        "FP": false_alarms,
        "FN": misses,
    }


def mean_scores(groups: Iterable[Iterable[Frame]], radius: float) -> dict[str, float | None]:
    """The groups' summed counts, and each rate's mean over the groups in which it is defined."""
    each = [detection_scores(frames, radius) for frames in groups]
    values = {name: [value for scores in each if (value := scores[name]) is not None] for name in each[0]}
    return {
        name: sum(found) if name in ("TP", "FP", "FN") else sum(found) / len(found) if found else None
        for name, found in values.items()
    }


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
    """One of the thresholds that score nearly as well as the best, which itself may be due to chance.

    It is a quarter of the way up them, since a model is less confident on frames that it has not learnt.
    """
    errors = error_counts(frames, radius)
    people = sum(len(frame.people) - np.count_nonzero(frame.ignored) for frame, _ in frames)
    good = THRESHOLDS[errors <= errors.min() + TOLERANCE * people]
    return float(good[len(good) // 4])
