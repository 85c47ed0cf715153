"""Giving identities to the detections of a whole sequence."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..tracking import UNCONFIRMED, PointTracker


def build_tracker(options: Mapping[str, Any] | None) -> PointTracker:
    """From a config's `PointTracker` arguments, which may include preset="sort"."""
    arguments = dict(options or {})
    preset = arguments.pop("preset", None)
    if preset not in (None, "sort"):
        raise InputError(f"The tracker's preset is '{preset}'. Make it 'sort', or leave it out.")
    try:
        return PointTracker.sort(**arguments) if preset else PointTracker(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"Correct the tracker's options: {error}") from None


def link(tracker: PointTracker, frames: Iterable[tuple[np.ndarray, float, np.ndarray]]) -> list[np.ndarray]:
    """The (M,) ids for each ((M, 2) metres, seconds, (M,) scores). A NaN position is `UNCONFIRMED`."""
    tracker.reset()
    linked = []
    for positions, time, scores in frames:
        placed, ids = np.isfinite(positions).all(1), np.full(len(positions), UNCONFIRMED)
        ids[placed] = tracker.update(positions[placed], time, scores[placed])
        linked.append(ids)
    return linked
