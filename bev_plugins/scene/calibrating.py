"""From a camera's calibration keys in the scene file to its `Camera`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, did_you_mean
from ..geometry import Calibration, Ground, camera_fault, read_calibration
from ..geometry.calibration.faults import UNITS
from ..geometry.calibration.point_pairs import calibrate_from_points
from .document import Value

CALIBRATION_KEYS = ("calibration", "points", "unit")
UNIT_WORDS = {
    "metre": "m",
    "meter": "m",
    "centi": "c",
    "milli": "m",
    "feet": "ft",
    "foot": "ft",
    "inch": "in",
}


@dataclass(frozen=True)
class CalibrationEntry:
    """Has `files` or `points`. `unit` is theirs in metres."""

    files: tuple[Path, ...]
    points: Path | None
    unit: float | None


def read_calibration_keys(name: str, value: Value, fields: Mapping[str, Value]) -> CalibrationEntry:
    if ("calibration" in fields) == ("points" in fields):
        raise value.refusal(f"camera '{name}' needs either 'calibration' or 'points'. Give it one.")
    files = []
    if calibration := fields.get("calibration"):
        files = calibration.items("calibration") if calibration.is_list else [calibration]
        if len(files) not in (1, 2):
            raise calibration.refusal("calibration is one file, or two: [intrinsics, extrinsics].")
    return CalibrationEntry(
        tuple(file.path("calibration") for file in files),
        fields["points"].path("points") if "points" in fields else None,
        _unit(fields["unit"]) if "unit" in fields else None,
    )


def calibrate(name: str, entry: CalibrationEntry, size: tuple[int, int], ground: Ground) -> Calibration:
    """The camera for footage of (H, W)."""
    if entry.points:
        return calibrate_from_points(name, size, entry.points, entry.unit, None, ground)
    camera = read_calibration(name, size, entry.files, entry.unit)
    return Calibration(camera, camera_fault(camera, ground, entry.unit or 1.0))


def _unit(value: Value) -> float:
    text = value.text("unit").lower()
    short = re.sub("|".join(UNIT_WORDS), lambda word: UNIT_WORDS[word[0]], re.sub(r"(?<=ch)es$|s$", "", text))
    if short not in UNITS:
        raise InputError(
            f"{value.place}: there is no unit '{text}'.{did_you_mean(text, UNITS)} Use {', '.join(UNITS)}."
        )
    return UNITS[short]
