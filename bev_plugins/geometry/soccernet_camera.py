"""SoccerNet's camera JSON, which calibration tools emit.

Its z points down and ours up, and its pixel centres are at halves. Its image is twice the principal point.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..files import read_text
from .camera import Camera
from .lenses import OpenCVLens

FLIP_Z = np.array([1.0, 1.0, -1.0])
ANGLES = ("pan_degrees", "tilt_degrees", "roll_degrees")
DISTORTIONS = {"radial_distortion": 6, "tangential_distortion": 2, "thin_prism_distortion": 4}  # lengths


def read_soccernet_camera(path: Path, name: str, size: tuple[int, int]) -> Camera:
    try:
        return camera_from_soccernet(json.loads(read_text(path)), name, size)
    except KeyError as error:
        raise InputError(f"{path} has no {error}. Give a whole SoccerNet camera file.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} is not a usable SoccerNet camera ({error}). Calibrate it again.") from None


def camera_from_soccernet(data: Mapping[str, Any], name: str, size: tuple[int, int]) -> Camera:
    """The camera, rescaled to images of (H, W). Thin prism distortion is a ValueError."""
    angles, centre = [_numbers(data[key], key)[0] for key in ANGLES], data["position_meters"]
    focal = np.concatenate([_numbers(data[key], key) for key in ("x_focal_length", "y_focal_length")])
    half = _numbers(data["principal_point"], "principal_point", 2)
    if min(*focal, *half) <= 0:
        raise ValueError("the focal lengths and principal_point must be positive")
    radial, tangential, prism = (
        _numbers(data.get(key, [0] * count), key, count).tolist() for key, count in DISTORTIONS.items()
    )
    if any(prism):
        raise ValueError("thin_prism_distortion must be zero")
    fx, fy = focal * size[::-1] / (2 * half)
    cam2img = np.array([[fx, 0, (size[1] - 1) / 2], [0, fy, (size[0] - 1) / 2], [0, 0, 1]])
    axes = Rotation.from_euler("ZXZ", angles, degrees=True).as_matrix().T
    world2cam = np.column_stack([axes * FLIP_Z, -axes @ _numbers(centre, "position_meters", 3)])
    return Camera(name, size, cam2img, world2cam, OpenCVLens(*radial[:2], *tangential, *radial[2:]))


def camera_to_soccernet(camera: Camera) -> dict[str, Any]:
    """Plain data, for a camera in the pitch's left-handed world with a centred principal point."""
    (height, width), lens = camera.size, camera.lens
    axes = camera.world2cam[:, :3] * FLIP_Z
    centred = np.allclose(camera.cam2img[:2, 2], [(width - 1) / 2, (height - 1) / 2])
    if not (centred and np.linalg.det(axes) > 0 and isinstance(lens, OpenCVLens)):
        raise ValueError(
            "It takes a left-handed world, a principal point of (size - 1) / 2 and OpenCV's lens."
        )
    angles = Rotation.from_matrix(axes.T).as_euler("ZXZ", degrees=True)
    return {
        **dict(zip(ANGLES, angles.tolist(), strict=True)),
        "position_meters": (camera.centre * FLIP_Z).tolist(),
        "x_focal_length": float(camera.cam2img[0, 0]),
        "y_focal_length": float(camera.cam2img[1, 1]),
        "principal_point": [width / 2, height / 2],
        "radial_distortion": [lens.k1, lens.k2, lens.k3, lens.k4, lens.k5, lens.k6],
        "tangential_distortion": [lens.p1, lens.p2],
        "thin_prism_distortion": [0.0] * 4,
    }


def _numbers(value: Any, key: str, count: int = 1) -> np.ndarray:
    numbers = np.ravel(np.array(value, np.float64))
    if len(numbers) != count or not np.isfinite(numbers).all():
        raise ValueError(f"{key} must hold {count} finite number{'s' * (count > 1)}")
    return numbers
