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


def link(
    tracker: PointTracker, frames: Iterable[tuple[np.ndarray, float, np.ndarray]], hindsight: bool = False
) -> list[np.ndarray]:
    """The (M,) ids for each ((M, 2) metres, seconds, (M,) scores). A NaN position is `UNCONFIRMED`."""
    steps = [(np.isfinite(frame[0]).all(1), *frame) for frame in frames]
    found = tracker.link(
        ((points[placed], time, scores[placed]) for placed, points, time, scores in steps), hindsight
    )
    linked = [np.full(len(placed), UNCONFIRMED) for placed, *_ in steps]
    for ids, (placed, *_), own in zip(linked, steps, found, strict=True):
        ids[placed] = own
    return linked
