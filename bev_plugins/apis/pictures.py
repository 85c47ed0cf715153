"""A caller's pictures, matched to the cameras."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import Camera
from ..images import depth_of, read_levels, to_8_bits
from ..scene import require_cameras

Picture = np.ndarray | str | PathLike[str]
Pictures = Mapping[str, Picture | None] | Picture
ROUNDING = 1.0  # pixels by which a scaled picture's side may miss its proportion


def named_images(pictures: Pictures, names: Collection[str], depths: dict[str, int]) -> dict[str, np.ndarray]:
    """The (H, W, 3) uint8 RGB image of each of the named cameras that has one.

    `depths` keeps the most bits that each camera has filled so far, so that its brightness stays steady.
    """
    if not isinstance(pictures, Mapping):
        if len(names) > 1 or not isinstance(pictures, np.ndarray | str | PathLike):
            example = ", ".join(f"'{name}': image" for name in names)
            raise InputError(f"Cameras are matched by name. Give the pictures as {{{example}}}.")
        pictures = dict.fromkeys(names, pictures)
    require_cameras(pictures, names, "This inferencer")
    levels = {name: _levels(name, picture) for name, picture in pictures.items() if picture is not None}
    depths |= {name: max(depth_of(each), depths.get(name, 0)) for name, each in levels.items()}
    images = {name: to_8_bits(each, depths[name]) for name, each in levels.items()}
    if not images:
        raise InputError(f"No camera has a picture. Give one for at least one of {', '.join(names)}.")
    return images


def fitted(camera: Camera, image: np.ndarray | None) -> Camera:
    """The camera for a picture that may have been scaled, but not cropped or turned."""
    if image is None or image.shape[:2] == camera.size:
        return camera
    (height, width), (full_height, full_width) = image.shape[:2], camera.size
    if abs(height * full_width - width * full_height) > ROUNDING * max(camera.size):
        raise InputError(
            f"The picture of camera '{camera.name}' is {width} x {height}, but its calibration is for "
            f"{full_width} x {full_height}. Give the whole picture, in those proportions."
        )
    return camera.resized((height, width))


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
