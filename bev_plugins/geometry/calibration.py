"""Cameras from calibration files."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..files import read_text
from .camera import Camera
from .lenses import OpenCVLens, TsaiLens

BASE64_HEADER_BYTES = 24


def read_opencv_camera(
    name: str, size: tuple[int, int], intrinsics: Path, extrinsics: Path, unit: float = 1.0
) -> Camera:
    """Reads OpenCV XML: matrices as text or base64, or bare numbers. `unit` is the files' unit in metres."""
    cam2img = _read_numbers(intrinsics, "camera_matrix", counts=[9]).reshape(3, 3)
    if min(cam2img[0, 0], cam2img[1, 1]) <= 0 or not np.allclose(cam2img[2], [0, 0, 1]):
        raise InputError(f"{intrinsics}: <camera_matrix> must read fx 0 cx 0 fy cy 0 0 1, with fx, fy > 0.")
    lens = OpenCVLens(*_read_numbers(intrinsics, "distortion_coefficients", counts=[4, 5, 8]).tolist())
    rotation = Rotation.from_rotvec(_read_numbers(extrinsics, "rvec", counts=[3])).as_matrix()
    translation = _read_numbers(extrinsics, "tvec", counts=[3]) * unit
    return Camera(name, size, cam2img, np.column_stack([rotation, translation]), lens)


def read_tsai_camera(name: str, path: Path) -> Camera:
    """Reads the Tsai XML of PETS and EPFL, in millimetres."""
    attributes = {key: text for node in _parse(path) for key, text in node.attrib.items()}
    try:
        numbers = {key: float(text) for key, text in attributes.items()}
        if not np.isfinite(list(numbers.values())).all():
            raise ValueError("a number is not finite")
        return tsai_camera(name, numbers)
    except KeyError as error:
        raise InputError(f"{path} has no attribute {error}. It must be a whole Tsai calibration.") from None
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path}: {error}. Correct that number.") from None


def tsai_camera(name: str, tsai: Mapping[str, float]) -> Camera:
    """A camera from Tsai's parameters, named as in his XML, in millimetres and radians."""
    focal = tsai["focal"]
    cam2img = np.array(
        [[focal * tsai["sx"] / tsai["dpx"], 0, tsai["cx"]], [0, focal / tsai["dpy"], tsai["cy"]], [0, 0, 1]]
    )
    rotation = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]]).as_matrix()
    world2cam = np.column_stack([rotation, np.array([tsai["tx"], tsai["ty"], tsai["tz"]]) / 1000])
    size = int(tsai["height"]), int(tsai["width"])
    return Camera(name, size, cam2img, world2cam, TsaiLens(tsai["kappa1"] * focal**2))


def _parse(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_text(path).strip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not whole XML ({error}). Copy or download it again.") from None


def _read_numbers(path: Path, tag: str, counts: Sequence[int]) -> np.ndarray:
    node = _parse(path).find(tag)
    if node is None:
        raise InputError(f"{path} has no <{tag}>. Add it, or check that this is the right file.")
    data = next(node.iter("data"), node)
    try:
        if data.get("type_id") == "binary":
            dtype = "<f4" if node.findtext("dt", "").strip() == "f" else "<f8"
            numbers = np.frombuffer(base64.b64decode(data.text or "")[BASE64_HEADER_BYTES:], dtype)
        else:
            numbers = np.array((data.text or "").split(), dtype=np.float64)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) not in counts or not np.isfinite(numbers).all():
        wanted = " or ".join(map(str, counts))
        raise InputError(f"{path}: <{tag}> must hold {wanted} numbers like 1.5, split by spaces. Correct it.")
    return numbers.astype(np.float64)
