"""A camera's keys in the scene file, and the way from them to its footage and its calibration."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SecretStr, ValidationInfo, field_validator

from ..errors import InputError, did_you_mean
from ..footage import Address, Source
from ..footage.addresses import SCHEMES, WEBCAM, installed_schemes
from ..geometry import Calibration, Conventions, Ground
from ..geometry.calibration.conventions import CHOICES
from ..geometry.calibration.faults import UNITS, unit_symbol
from ..geometry.calibration.point_pairs import calibrate_from_points, likely_points_size
from ..geometry.calibration.reading import calibrate_from_files, likely_size
from .validation import (
    LIKE_AN_ADDRESS,
    FilePath,
    Mistake,
    Number,
    Section,
    Text,
    file_path,
    one_or_more,
    parse_each,
    parsed,
    path_and_folder,
    resolve,
    secret,
    text,
)

LONGEST_OFFSET = 1e7  # seconds
SIDES = 16, 65536  # pixels, least and most
FILE_KEYS = ("calibration_name", *CHOICES)  # those that say nothing of point pairs
SYNONYMS = {"center": "centre", "+x": "x", "+y": "y", "+z": "z", "yes": "true", "no": "false"}
# An address that has lost its scheme: it has a port, a user or a query, or starts with a host's name.
NO_PLAIN_PATH = re.compile(r"(?<!^[a-zA-Z]):|[@=?&]|^/*[^./\\~][^/\\]*\.[^/\\]+[/\\]")
EITHER = "camera '{}' needs either 'calibration' or 'points'. Give it one."


def _source(value: Any, info: ValidationInfo) -> SecretStr | tuple[Path, ...]:
    is_address = isinstance(value, SecretStr)
    value = value.get_secret_value() if is_address else value
    # A folder of images may be named by a number too.
    is_webcam = isinstance(value, str | int) and WEBCAM.fullmatch(typed := str(value).strip())
    if is_webcam and (is_address or not typed.isdecimal() or not resolve(typed, info.context).exists()):
        return SecretStr(typed)
    if isinstance(value, str):
        scheme, found, rest = secret(value, "source").partition("://")
        if found and scheme.lower() in SCHEMES:
            return SecretStr(f"{scheme.lower()}://{rest}")
    return parse_each(_recording, one_or_more(value) or [None], info.context)


def _recording(value: Any, folder: Path | None) -> Path:
    """Text that may be an address is taken for a path only if the file is there, so no message shows it."""
    rest, folder = path_and_folder(value, folder)
    path = resolve(typed := secret(rest, "source"), folder)
    suspect = NO_PLAIN_PATH if rest is value else LIKE_AN_ADDRESS
    if suspect.search(typed) and not os.path.exists(os.path.realpath(path)):  # noqa: PTH110 (any text)
        raise Mistake(
            "this source is no file. Correct its path, or start its address with one of "
            f"{', '.join(f'{scheme}://' for scheme in installed_schemes())}."
        )
    return path


def _calibration_files(value: Any, info: ValidationInfo) -> tuple[Path, ...]:
    if len(files := one_or_more(value)) not in (1, 2):
        raise Mistake("calibration is one file, or two: [intrinsics, extrinsics].")
    return parse_each(file_path, files, info)


def _choice(value: Any, key: str) -> str:
    choices = CHOICES.get(key, ("true", "false"))
    word = re.sub(r"(?<=\w)[ -]", "_", text(value, key).lower().replace("\N{MINUS SIGN}", "-"))
    if SYNONYMS.get(word, word) not in choices:
        raise Mistake(f"{key} is one of {', '.join(choices)}.{did_you_mean(word, choices)}")
    return SYNONYMS.get(word, word)


def _size(value: Any, key: str) -> tuple[int, int]:
    """From [width, height] or 1920x1080."""
    typed = "x".join(text(each, key) for each in one_or_more(value)).lower()
    sides = re.fullmatch(r"(\d{1,6}) ?[x\N{MULTIPLICATION SIGN}] ?(\d{1,6})", typed)
    if not sides or not all(SIDES[0] <= int(side) <= SIDES[1] for side in sides.groups()):
        raise Mistake(f"{key} is a width and a height in whole pixels, as in [1920, 1080].")
    return int(sides[1]), int(sides[2])


def _unit(value: Any, key: str) -> str:
    word = text(value, key).lower()
    short = unit_symbol(word)
    if short not in UNITS:
        raise Mistake(f"there is no unit '{word}'.{did_you_mean(word, UNITS)} Use {', '.join(UNITS)}.")
    return short


Choice = Annotated[str, parsed(_choice)]


class CameraEntry(Section):
    """One of a scene file's cameras. It need not be calibrated yet.

    Attributes:
        source: A stream's address, a webcam, or the paths of a video, a folder or several segments.
        offset: Seconds.
        calibrated_size: (W, H), as in the file.
    """

    title = "A camera"

    name: Text
    source: Annotated[SecretStr | tuple[Path, ...], BeforeValidator(_source)]
    calibration: Annotated[tuple[Path, ...], BeforeValidator(_calibration_files)] | None = None
    points: FilePath | None = None
    unit: Annotated[str, parsed(_unit)] | None = None
    calibrated_size: Annotated[tuple[int, int], parsed(_size)] | None = None
    mirrored: Annotated[bool, parsed(_choice)] = False
    calibration_name: Text | None = None
    up: Choice | None = None
    pose: Choice | None = None
    camera_axes: Choice | None = None
    quaternion: Choice | None = None
    homography: Choice | None = None
    pixel_origin: Choice | None = None
    distortion_model: Choice | None = None
    offset: Number = 0.0
    certificate: FilePath | None = None

    @field_validator("name")
    @classmethod
    def _compose_accents(cls, name: str) -> str:
        return unicodedata.normalize("NFC", name)

    def _check(self) -> None:
        if abs(self.offset) > LONGEST_OFFSET:
            raise Mistake("offset is too large. Give seconds after the other cameras' start.", "offset")
        location = self.footage_source().location
        if self.certificate and not (isinstance(location, Address) and location.is_secure):
            raise Mistake("a certificate is for an https, rtsps or rtmps source. Remove it.", "certificate")
        if self.calibration and self.points:
            raise Mistake(EITHER.format(self.name))
        if self.points and (key := next((key for key in FILE_KEYS if getattr(self, key)), None)):
            raise Mistake(f"'{key}' is for 'calibration', not 'points'. Remove it.", key)

    def footage_source(self) -> Source:
        if isinstance(self.source, SecretStr):
            return Source(Address(self.name, self.source.get_secret_value(), self.certificate), self.offset)
        return Source(self.source, self.offset)

    def conventions(self) -> Conventions:
        size = self.calibrated_size[::-1] if self.calibrated_size else None
        return Conventions(calibrated_size=size, **{key: getattr(self, key) for key in FILE_KEYS})

    def stand_in(self, ground: Ground) -> Calibration:
        """The camera at a likely size, for a live one that has given no picture yet.

        What would be a fault may come only from the guess, so it is left until the size is known.
        """
        conventions = self.conventions()
        if stated := conventions.calibrated_size:
            return self.calibrate(stated, ground)
        if self.points:
            size = likely_points_size(self.points)
        else:
            size = likely_size(self.name, self.calibration or (), conventions)
        found = self.model_copy(update={"calibrated_size": size[::-1]}).calibrate(size, ground)
        return replace(found, fault=None, warnings=()) if found.camera else found

    def calibrate(self, size: tuple[int, int], ground: Ground) -> Calibration:
        """The camera for footage of (H, W)."""
        unit, conventions = UNITS[self.unit] if self.unit else None, self.conventions()
        if self.points:
            found = calibrate_from_points(
                self.name, size, self.points, unit, conventions.calibrated_size, ground
            )
        elif self.calibration:
            found = calibrate_from_files(self.name, size, self.calibration, unit, conventions, ground)
        else:
            raise InputError(EITHER.format(self.name))
        return replace(found, mirrored=self.mirrored)


def settle_pose(found: Calibration, entries: Iterable[CameraEntry], ground: Ground) -> Calibration:
    """A pose with two likely readings is refused, unless another camera or its layout settles it."""
    if not found.pose_question:
        return found
    for entry in entries:
        with suppress(InputError):  # which calibrating that camera reports
            if entry.calibration and entry.stand_in(ground).shows_pose:
                return found
    if found.is_opencv_s:
        return replace(found, warnings=(*found.warnings, found.pose_question))
    return replace(found, fault=found.pose_question)
