"""CityUHK-X-BEV's files: the scenes, `annotations.csv` and the lists of images."""

import operator
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..errors import InputError
from ..geometry import Camera, pitched_camera
from ..pickles import unpickle
from ..tables import read_table, to_numbers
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
REDUCTION = 4  # from the original photos to the scene files' images
IS_OCCLUDED = {"valid": False, "estimation": True}


@dataclass(frozen=True)
class Still:
    """One image's camera, and its people's `feet` and `heads` as (N, 2) pixels."""

    camera: Camera
    feet: np.ndarray
    heads: np.ndarray


def read_stills(path: Path) -> list[Still]:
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


class OcclusionTable:
    """`annotations.csv`, the only place that says whose feet the annotators had to guess.

    An image's rows are found by where its people stand, since scene files keep no photo names.
    """

    def __init__(self, path: Path) -> None:
        photos: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)
        table = read_table(path, names := ("source", "feet", "type"))
        for index, (source, feet, kind) in enumerate(zip(*map(table.text, names), strict=True)):
            place = table.place(index)
            pair = re.fullmatch(r"\(([^,]+),([^,]+)\)", feet)
            if not pair:
                raise InputError(f"{place}: the feet are '{feet[:40]}'. Write \"(row, column)\", in quotes.")
            if kind.lower() not in IS_OCCLUDED:
                raise InputError(f"{place}: the type is '{kind[:40]}'. Make it Valid or Estimation.")
            row, column = to_numbers(place, pair.groups())
            photos[source].append((column / REDUCTION, row / REDUCTION, IS_OCCLUDED[kind.lower()]))
        self._flags = {b"": np.empty(0, bool)}
        for rows in map(np.array, photos.values()):
            key, order = _sorted_feet(rows[:, :2])
            self._flags[key] = rows[order, 2].astype(bool)

    def find(self, feet: np.ndarray) -> np.ndarray | None:
        """(N,) whether each of an image's (N, 2) feet is occluded; None if no photo has just those feet."""
        key, order = _sorted_feet(feet)
        return self._flags[key][order.argsort()] if key in self._flags else None


def _sorted_feet(feet: np.ndarray) -> tuple[bytes, np.ndarray]:
    """A key that no order of rows changes, and the (N,) order behind it."""
    pixels = np.rint(feet * REDUCTION).astype(np.int64)
    order = np.lexsort(pixels.T)
    return pixels[order].tobytes(), order


def read_datalist(path: Path, split: str) -> list[tuple[int, int]]:
    """The split's (scene number, image index) pairs, in ascending order."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Copy it in from the clone.") from None
    try:
        pairs = unpickle(content)[split]
        return sorted({(operator.index(scene), operator.index(index)) for scene, index in pairs})
    except Exception as error:  # a damaged pickle can raise anything
        cause = " ".join(str(error).split())[:80]
        raise InputError(f"{path} is not a datalist of plain numbers ({cause}). Copy it again.") from None
