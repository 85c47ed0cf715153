"""Cameras from calibration files. docs/calibration.md lists what they may hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import InputError
from ..camera import Camera
from ..lenses import TsaiLens
from .entries import Entry, find, read_entries
from .opencv_camera import opencv_camera, stated_size

TSAI_UNIT = 0.001  # metres
TSAI_POSITIVE = ("focal", "sx", "dpx", "dpy", "width", "height")
TSAI_KEYS = (*TSAI_POSITIVE, "kappa1", "cx", "cy", "tx", "ty", "tz", "rx", "ry", "rz")
SAME_SHAPE = 0.015  # proportions may differ by this share, as when a side is rounded to a multiple of 8
OFF_CENTRE = 1.15  # no real principal point is this many times too far, or too near, along both axes


def read_calibration(name: str, size: tuple[int, int], paths: Sequence[Path], unit: float | None) -> Camera:
    """The camera of OpenCV or Tsai files, for footage of (H, W).

    Args:
        paths: One file, or the intrinsics and the extrinsics.
        unit: Metres in the files' unit. None is metres for OpenCV, and millimetres for Tsai.
    """
    entries = _read(paths)
    if find(entries, ["kappa1"]):
        camera = _tsai_from(name, entries, unit or TSAI_UNIT)
    else:
        stated = stated_size(entries)
        camera = opencv_camera(name, stated or size, entries, unit or 1.0)
        if not stated:
            _check_principal_point(camera, paths[0])
    return _rescaled(camera, size, paths[0]).with_positive_depth()


def read_opencv_camera(
    name: str, size: tuple[int, int], intrinsics: Path, extrinsics: Path, unit: float = 1.0
) -> Camera:
    """A dataset's camera, whose (H, W) is known. `unit` is the files' unit in metres."""
    return opencv_camera(name, size, _read([intrinsics, extrinsics]), unit)


def read_tsai_camera(name: str, path: Path) -> Camera:
    """Reads the Tsai XML of PETS and EPFL, in millimetres."""
    return _tsai_from(name, _read([path]), TSAI_UNIT)


def tsai_camera(name: str, tsai: Mapping[str, float], unit: float = TSAI_UNIT) -> Camera:
    """A camera from Tsai's parameters, named as in his XML, in radians and units of `unit` metres."""
    focal = tsai["focal"]
    cam2img = np.array(
        [[focal * tsai["sx"] / tsai["dpx"], 0, tsai["cx"]], [0, focal / tsai["dpy"], tsai["cy"]], [0, 0, 1]]
    )
    rotation = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]]).as_matrix()
    world2cam = np.column_stack([rotation, np.array([tsai["tx"], tsai["ty"], tsai["tz"]]) / (1 / unit)])
    size = int(tsai["height"]), int(tsai["width"])
    return Camera(name, size, cam2img, world2cam, TsaiLens(tsai["kappa1"] * focal**2))


def _read(paths: Sequence[Path]) -> list[Entry]:
    entries = []
    for path in paths:
        if not (found := read_entries(path)):
            raise InputError(f"{path} holds no named values. Give a calibration in XML, YAML or JSON.")
        entries += found
    return entries


def _tsai_from(name: str, entries: Sequence[Entry], unit: float) -> Camera:
    numbers = {}
    for key in TSAI_KEYS:
        if not (entry := find(entries, [key])):
            raise InputError(
                f"{entries[0].path} has no attribute '{key}'. It must be a whole Tsai calibration."
            )
        numbers[key] = float(entry.numbers(1)[0])
        if key in TSAI_POSITIVE and numbers[key] < (1 if key in ("width", "height") else 1e-9):
            raise entry.fault("must be positive. Correct it")
    return tsai_camera(name, numbers, unit)


def _rescaled(camera: Camera, size: tuple[int, int], path: Path) -> Camera:
    """Other proportions may come from a crop, unless the stretch is just what makes the pixels square."""
    if camera.size == size:
        return camera
    resized = camera.resized(size)
    stretch = size[1] / camera.size[1] * camera.size[0] / size[0]
    if min(abs(stretch - 1), abs(resized.cam2img[0, 0] / resized.cam2img[1, 1] - 1)) > SAME_SHAPE:
        raise InputError(
            f"{path} is for {camera.size[1]} x {camera.size[0]} images, and the footage is {size[1]} x "
            f"{size[0]}: other proportions, so it may be cropped or turned. Calibrate on this footage, or "
            "record at the calibrated proportions."
        )
    return resized


def _check_principal_point(camera: Camera, path: Path) -> None:
    """It lies near the middle of the images that were calibrated, which gives their size away."""
    (height, width), point = camera.size, camera.cam2img[:2, 2]
    ratios = 2 * point / (width, height)
    if ratios.min() > OFF_CENTRE or ratios.max() < 1 / OFF_CENTRE or np.abs(ratios - 1).max() > 0.6:
        raise InputError(
            f"{path} seems to be for images of about {2 * point[0]:.0f} x {2 * point[1]:.0f}, twice its "
            f"principal point, and the footage is {width} x {height}. Add the calibrated 'image_width' and "
            "'image_height' to it."
        )
