"""From a camera's calibration keys in the scene file to its `Camera`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, did_you_mean
from ..geometry import Calibration, Conventions, Ground
from ..geometry.calibration.conventions import CHOICES
from ..geometry.calibration.faults import UNITS
from ..geometry.calibration.point_pairs import calibrate_from_points
from ..geometry.calibration.reading import calibrate_from_files
from .document import Value

FILE_KEYS = ("calibration_name", *CHOICES)  # those that say nothing of point pairs
CALIBRATION_KEYS = ("calibration", "points", "unit", "calibrated_size", "mirrored", *FILE_KEYS)
SYNONYMS = {"center": "centre", "+x": "x", "+y": "y", "+z": "z", "yes": "true", "no": "false"}
SIDES = 16, 65536  # pixels, least and most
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
    conventions: Conventions
    mirrored: bool


def read_calibration_keys(name: str, value: Value, fields: Mapping[str, Value]) -> CalibrationEntry:
    if ("calibration" in fields) == ("points" in fields):
        raise value.refusal(f"camera '{name}' needs either 'calibration' or 'points'. Give it one.")
    files = []
    if calibration := fields.get("calibration"):
        files = calibration.items("calibration") if calibration.is_list else [calibration]
        if len(files) not in (1, 2):
            raise calibration.refusal("calibration is one file, or two: [intrinsics, extrinsics].")
    elif misplaced := [key for key in FILE_KEYS if key in fields]:
        raise fields[misplaced[0]].refusal(f"'{misplaced[0]}' is for 'calibration', not 'points'. Remove it.")
    return CalibrationEntry(
        tuple(file.path("calibration") for file in files),
        fields["points"].path("points") if "points" in fields else None,
        _unit(fields["unit"]) if "unit" in fields else None,
        Conventions(
            fields["calibration_name"].text("calibration_name") if "calibration_name" in fields else None,
            _size(fields["calibrated_size"]) if "calibrated_size" in fields else None,
            **{key: _choice(fields[key], key, choices) for key, choices in CHOICES.items() if key in fields},
        ),
        "mirrored" in fields and _choice(fields["mirrored"], "mirrored", ("true", "false")) == "true",
    )


def calibrate(name: str, entry: CalibrationEntry, size: tuple[int, int], ground: Ground) -> Calibration:
    """The camera for footage of (H, W)."""
    if entry.points:
        found = calibrate_from_points(
            name, size, entry.points, entry.unit, entry.conventions.calibrated_size, ground
        )
    else:
        found = calibrate_from_files(name, size, entry.files, entry.unit, entry.conventions, ground)
    return replace(found, mirrored=entry.mirrored)


def _choice(value: Value, key: str, choices: Sequence[str]) -> str:
    text = re.sub(r"(?<=\w)[ -]", "_", value.text(key).lower().replace("\N{MINUS SIGN}", "-"))
    if SYNONYMS.get(text, text) not in choices:
        raise value.refusal(f"{key} is one of {', '.join(choices)}.{did_you_mean(text, choices)}")
    return SYNONYMS.get(text, text)


def _size(value: Value) -> tuple[int, int]:
    """(H, W), from [width, height] or 1920x1080."""
    texts = [
        each.text("calibrated_size")
        for each in (value.items("calibrated_size") if value.is_list else [value])
    ]
    sides = re.fullmatch(r"(\d{1,6}) ?[x\N{MULTIPLICATION SIGN}] ?(\d{1,6})", "x".join(texts).lower())
    if not sides or not all(SIDES[0] <= int(side) <= SIDES[1] for side in sides.groups()):
        raise value.refusal("calibrated_size is a width and a height in whole pixels, as in [1920, 1080].")
    return int(sides[2]), int(sides[1])


def _unit(value: Value) -> float:
    text = value.text("unit").lower()
    short = re.sub("|".join(UNIT_WORDS), lambda word: UNIT_WORDS[word[0]], re.sub(r"(?<=ch)es$|s$", "", text))
    if short not in UNITS:
        raise InputError(
            f"{value.place}: there is no unit '{text}'.{did_you_mean(text, UNITS)} Use {', '.join(UNITS)}."
        )
    return UNITS[short]
