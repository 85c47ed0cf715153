"""Instants from a caller's own pictures."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError, require_cameras
from ..images import depth_of, read_levels, to_8_bits
from .instant import Instant
from .playback import Absences

type Picture = np.ndarray | str | PathLike[str]
type Pictures = Mapping[str, Picture | None] | Picture


def given_instants(
    timed: Iterable[tuple[float, Pictures]], names: Collection[str], absences: Absences
) -> Iterator[Instant]:
    """One for each (seconds, pictures), numbered from 0. `names` are the cameras'."""
    depths: dict[str, int] = {}  # the most bits that each camera has filled, so that its brightness is steady
    for frame, (time, pictures) in enumerate(timed):
        levels = _named_levels(pictures, names)
        for name in sorted({*names} - levels.keys()):
            absences.report(name, "has no picture.")
        depths |= {name: max(depth_of(each), depths.get(name, 0)) for name, each in levels.items()}
        yield Instant(frame, time, {name: to_8_bits(each, depths[name]) for name, each in levels.items()})


def _named_levels(pictures: Pictures, names: Collection[str]) -> dict[str, np.ndarray]:
    if not isinstance(pictures, Mapping):
        if len(names) > 1 or not isinstance(pictures, np.ndarray | str | PathLike):
            example = ", ".join(f"'{name}': image" for name in names)
            raise InputError(f"Cameras are matched by name. Give the pictures as {{{example}}}.")
        pictures = dict.fromkeys(names, pictures)
    require_cameras(pictures, names, "This inferencer")
    levels = {name: _levels(name, picture) for name, picture in pictures.items() if picture is not None}
    if not levels:
        raise InputError(f"No camera has a picture. Give one for at least one of {', '.join(names)}.")
    return levels


def _levels(name: str, picture: Picture) -> np.ndarray:
    if isinstance(picture, str | PathLike):
        return read_levels(Path(picture))
    image = np.atleast_3d(picture)
    if image.dtype not in (np.uint8, np.uint16) or image.shape[2:] not in ((1,), (3,)) or not image.size:
        raise InputError(
            f"The picture of camera '{name}' is {np.shape(picture)} {image.dtype}. "
            "Make it (H, W, 3) RGB or (H, W) grey, in uint8 or uint16."
        )
    return np.ascontiguousarray(image.repeat(3, 2) if image.shape[2] == 1 else image)
