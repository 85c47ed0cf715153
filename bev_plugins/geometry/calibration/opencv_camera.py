"""A camera from the entries of OpenCV's calibration, under the names that its users and ROS give them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import InputError
from ..camera import Camera
from ..lenses import FisheyeLens, Lens, OpenCVLens
from .entries import Entry, find, plain

SPELLINGS = {
    "camera_matrix": "K mtx intrinsic intrinsics intrinsic_matrix camera_mat cam_matrix camera_intrinsics",
    "distortion_coefficients": "D dist dist_coeffs dist_coeff dist_coefs dist_coef dist_coefficients "
    "distortion distortion_coeffs",
    "rvec": "R rotation rotation_vector rotation_matrix rot rmat",
    "tvec": "T translation translation_vector trans",
    "image_width": "width img_width",
    "image_height": "height img_height",
    "image_size": "img_size resolution DIM",
}
SHORTEST_SIDE = 32  # pixels; less is the size of a chessboard
MODEL_KEYS = ("distortionmodel", "lensmodel", "cameramodel", "model", "lens")
FISHEYE_FLAGS = ("fisheye", "fisheyemodel", "isfisheye")
FISHEYE_MODELS = ("fisheye", "opencvfisheye", "equidistant", "equi", "kannalabrandt", "kb4")
PINHOLE_MODELS = ("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "brownconrady", "opencv")


def opencv_camera(name: str, size: tuple[int, int], entries: Sequence[Entry], unit: float) -> Camera:
    """`size` is the (H, W) that the entries describe, and `unit` their unit in metres."""
    world2cam = np.column_stack([_rotation(entries), _need(entries, "tvec").numbers(3) * unit])
    return Camera(name, size, _cam2img(entries), world2cam, _lens(entries))


def stated_size(entries: Sequence[Entry]) -> tuple[int, int] | None:
    """The (H, W) of the images that were calibrated, if the entries say."""
    if both := _get(entries, "image_size"):
        named, sides = both, both.numbers(2)[::-1]
    elif width := _get(entries, "image_width"):
        named, sides = width, np.concatenate([_need(entries, "image_height").numbers(1), width.numbers(1)])
    else:
        return None
    if sides.min() < SHORTEST_SIDE:
        raise named.fault("must be the images' size in pixels. Correct it")
    return round(sides[0]), round(sides[1])


def _get(entries: Sequence[Entry], key: str) -> Entry | None:
    """The entry of that key or, in a file without it, of another of its spellings."""
    exact = {entry.path for entry in entries if entry.name == plain(key)}
    entries = [entry for entry in entries if entry.name == plain(key) or entry.path not in exact]
    return find(entries, [plain(name) for name in (key, *SPELLINGS[key].split())])


def _need(entries: Sequence[Entry], key: str) -> Entry:
    if entry := _get(entries, key):
        return entry
    paths = " and ".join(dict.fromkeys(str(entry.path) for entry in entries))
    raise InputError(
        f"{paths}: there is no '{key}' (or '{SPELLINGS[key].split()[0]}'). Add it, or give two files: the "
        "intrinsics and the extrinsics."
    )


def _cam2img(entries: Sequence[Entry]) -> np.ndarray:
    entry = _need(entries, "camera_matrix")
    numbers = entry.numbers(9, 4)
    if len(numbers) == 4:  # as Kalibr writes them
        fx, fy, cx, cy = numbers
        numbers = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])
    matrix = numbers.reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) <= 0 or not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]):
        raise entry.fault("must read fx 0 cx 0 fy cy 0 0 1, with fx, fy > 0. Correct it")
    return matrix


def _rotation(entries: Sequence[Entry]) -> np.ndarray:
    # In ROS's CameraInfo, which has K, D, R and P, R rectifies a stereo pair and is no pose.
    ros = {entry.path for entry in entries if entry.name == "p"}
    ros -= {entry.path for entry in entries if entry.name in ("t", "tvec")}
    entry = _need([entry for entry in entries if entry.name != "r" or entry.path not in ros], "rvec")
    numbers = entry.numbers(3, 9)
    if len(numbers) == 3:
        if np.linalg.norm(numbers) > 2 * np.pi:
            raise entry.fault("must be OpenCV's rotation vector, in radians. Correct it")
        return Rotation.from_rotvec(numbers).as_matrix()
    matrix = numbers.reshape(3, 3)  # kept as it is: far from the origin, the least change moves the camera
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02):
        raise entry.fault("is not a rotation matrix. Correct it")
    return matrix


def _lens(entries: Sequence[Entry]) -> Lens:
    entry, fisheye = _get(entries, "distortion_coefficients"), _is_fisheye(entries)
    if entry is None and not fisheye:
        for other in entries:
            if other.name == "k1" or ("dist" in other.name and other.name not in MODEL_KEYS):
                raise other.fault("is not read. Give the lens as a list, 'distortion_coefficients'")
        return OpenCVLens()
    entry = _need(entries, "distortion_coefficients")
    if fisheye:
        return FisheyeLens(*entry.numbers(4).tolist())
    numbers = entry.numbers(4, 5, 8, 12, 14)
    if fisheye is None and len(numbers) == 4 and numbers.any():
        raise entry.fault(
            "has four numbers, which fit two lenses. Add 'distortion_model': fisheye if they are from "
            "cv2.fisheye, or plumb_bob if they are k1 k2 p1 p2"
        )
    if numbers[8:].any():
        raise entry.fault("has thin prism or tilt terms. Calibrate again with at most eight coefficients")
    return OpenCVLens(*numbers[:8].tolist())


def _is_fisheye(entries: Sequence[Entry]) -> bool | None:
    """None if the entries do not say."""
    if flag := find(entries, FISHEYE_FLAGS):
        return plain(flag.words[0]) not in ("0", "false", "no")
    models = {plain("".join(entry.words)): entry for entry in entries if entry.name in MODEL_KEYS}
    if models.keys() & FISHEYE_MODELS:
        return True
    for model, entry in models.items():
        if entry.name == "distortionmodel" and model not in (*PINHOLE_MODELS, "pinhole", "none"):
            raise entry.fault(
                "must be plumb_bob, rational_polynomial or fisheye. Calibrate with one of those"
            )
    return False if models.keys() & {*PINHOLE_MODELS, "pinhole"} else None
