"""The cameras and labels in one of CityUHK-X-BEV's scene files."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..errors import InputError
from ..geometry import Camera, pitched_camera
from .view_images import open_hdf5

SIZE, SLOTS = (384, 512), 121
CAMERA_KEYS = ("camera_fu", "camera_fv", "camera_height", "camera_angle")
SHAPES = {  # for each image
    "image": (3, *SIZE),
    "num_annotations": (),
    "feet_annotation": (3, SLOTS),
    "head_annotation": (3, SLOTS),
    **dict.fromkeys(CAMERA_KEYS, ()),
}


@dataclass(frozen=True)
class Still:
    """One image's camera, and its people's `feet` and `heads` as (N, 2) pixels."""

    camera: Camera
    feet: np.ndarray
    heads: np.ndarray


def read_scene(path: Path) -> list[Still]:
    """One still per image. No pixels are read."""
    with open_hdf5(path) as file:
        _check_layout(path, file)
        counts, all_feet, all_heads, *cameras = (file[key][:].astype(float) for key in list(SHAPES)[1:])
    stills = []
    for index, (count, fu, fv, height, pitch) in enumerate(zip(counts, *cameras, strict=True)):
        place = f"{path}, image {index}"
        if not (all(0 < value < np.inf for value in (fu, fv, height)) and 0 < pitch < np.pi / 2 + 1e-6):
            raise InputError(
                f"{place}: the camera has height {height:g}, angle {pitch:g} and focal lengths {fu:g}, "
                f"{fv:g}. Make all positive, with the angle in radians below the horizontal."
            )
        if not (count.is_integer() and 0 <= count <= SLOTS):
            raise InputError(f"{place}: num_annotations is {count:g}. Make it 0 to {SLOTS}.")
        feet, heads = (points[index, :2, : int(count)].T.copy() for points in (all_feet, all_heads))
        if not np.isfinite([feet, heads]).all():
            raise InputError(f"{place}: a foot or head is not a finite number. Copy the file again.")
        stills.append(Still(pitched_camera(path.stem, SIZE, (fu, fv), height, pitch), feet, heads))
    return stills


def _check_layout(path: Path, file: h5py.File) -> None:
    if "images" in file and "image" not in file:
        raise InputError(f"{path} is from CityUHK-X-Original. Give --data-root the CityUHK-X-BEV folder.")
    for key, shape in SHAPES.items():
        array = file.get(key)
        if not (isinstance(array, h5py.Dataset) and array.shape and array.dtype.kind in "iuf"):
            raise InputError(f"{path} has no array '{key}'. Use the scene files of CityUHK-X-BEV.")
        if array.shape != (wanted := (len(file["image"]), *shape)):
            raise InputError(f"{path}: '{key}' has shape {array.shape}, not {wanted}. Copy the file again.")
