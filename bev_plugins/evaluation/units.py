"""The unit of two files that are scored against each other, and the thresholds in it."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..people import METRES
from .scored_files import ScoredFile

CELLS, TRACK_CELLS = 20.0, 40.0  # the benchmarks' 0.5 m and 1 m
PLAUSIBLE = 0.02, 5.0  # metres, least and most, that a threshold is meant to be
OTHER_UNIT = 20  # the ratio of two files' coordinates that no detector's errors explain


@dataclass(frozen=True)
class Thresholds:
    """The farthest matches, in `unit`. `track` is None if it was not given and the unit is not known.

    `scales` bring the truth's positions and the result's into that unit.
    """

    detection: float
    track: float | None
    unit: str | None
    scales: tuple[float, ...]

    def describe(self, distance: float) -> str:
        return f"{distance:g} " + (self.unit or "(in the files' unit)")


def choose_thresholds(
    truth: ScoredFile, result: ScoredFile, detection: float | None, track: float | None
) -> Thresholds:
    """Thresholds are in the files' unit, or in metres if they state two different ones."""
    for option, value in (("--threshold", detection), ("--track-threshold", track)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{option} is {value}. Make it a distance above 0.")
    files = truth, result
    stated = {file.unit for file in files if file.unit}
    if "px" in stated:
        return _in_pixels(truth, result, detection, track)
    unit = "m" if len(stated) > 1 else next(iter(stated), None)
    metres = METRES[unit or "m"]
    scales = tuple(1 / metres if file.unit else 1.0 for file in files)
    _require_one_unit(truth, result, scales)
    if detection is None:
        if others := [file for file in files if not file.is_whole]:
            cause = f"is in {others[0].unit}" if others[0].unit else "is not in whole cells"
            raise InputError(
                f"{others[0].path} {cause}, so the default of {CELLS:g} cells does not apply. Give the "
                f"farthest match in {unit or 'the unit of the files'}, as in --threshold {0.5 / metres:g}"
                + ("." if unit else f" for metres or {CELLS:g} for cells.")
            )
        detection = CELLS
    if truth.is_whole and not unit and detection == CELLS:
        return Thresholds(detection, track or TRACK_CELLS, "cells", scales)
    if any(METRES[each] != 1 for each in stated) and not PLAUSIBLE[0] <= detection * metres <= PLAUSIBLE[1]:
        raise InputError(
            f"--threshold is {detection:g}, which for these files means {detection:g} {unit}. Give it in "
            f"{unit}, as in --threshold {0.5 / metres:g}."
        )
    if track is None and detection * metres <= PLAUSIBLE[1]:
        track = 1 / metres
    return Thresholds(detection, track, unit, scales)


def _in_pixels(
    truth: ScoredFile, result: ScoredFile, detection: float | None, track: float | None
) -> Thresholds:
    boxes, other = (truth, result) if truth.unit == "px" else (result, truth)
    fault = f"{boxes.path} has boxes, but no positions on the ground"
    if other.unit != "px" and other.people.is_person.any():
        raise InputError(f"{fault} to compare with those of {other.path}. Give it x and y.")
    if detection is None or detection <= 1:
        raise InputError(f"{fault}. To score their feet, give pixels, as in --threshold 30.")
    return Thresholds(detection, track or detection, "px", (1.0, 1.0))


def _require_one_unit(truth: ScoredFile, result: ScoredFile, scales: tuple[float, ...]) -> None:
    """Refuses files of which one lies far further from the origin, and is spread far wider too."""
    sizes = []
    for file, scale in zip((truth, result), scales, strict=True):
        points = file.people.positions[file.people.is_person]
        if not len(points):
            return
        points = points[:: 1 + len(points) // 10_000] * scale
        sizes.append([np.median(np.hypot(*(points - origin).T)) for origin in (0, np.median(points, 0))])
    small, large = np.array(sorted(sizes))
    if small.all() and (large > OTHER_UNIT * small).all():
        raise InputError(
            f"{truth.path} and {result.path} are not in one unit: the numbers of one are about "
            f"{large[1] / small[1]:.0f} times the other's. Convert one, or name each unit in a header, as in "
            "'x (cm)'."
        )
