"""A calibration's pose: a rotation with a translation or a centre, a 3 x 4 or 4 x 4 pose, or a projection."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import rq
from scipy.spatial.transform import Rotation

from ..camera import Camera
from .conventions import (
    CAMERA_AXES,
    CHOICES,
    EXOTIC,
    OPEN,
    RARE,
    TILT_SPREAD,
    UNCOMMON,
    UNSAID,
    UP_AXES,
    USUAL,
    Conventions,
    Reading,
)
from .intrinsics import SHORTEST_FOCAL
from .parameters import Parameter, find, fold, is_rotation

Options = dict[str, float]  # a scene key's values and their costs, the likeliest first

FORWARD, INVERSE, FROM_CENTRE = CHOICES["pose"]
DIRECTIONS = {
    FORWARD: re.compile("world(to|2)cam|cam(era)?fromworld|w2c(matrix)?$"),
    INVERSE: re.compile("cam(era)?(to|2)world|worldfromcam|c2w(matrix)?$"),
}
MAY_BE_EULER = (
    "may be Euler angles, whose order no file says. Give a rotation matrix, or name it 'rvec' if it is "
    "OpenCV's rotation vector"
)
UP_OPTIONS = {"z": USUAL, "-z": UNCOMMON, "y": RARE, "-y": RARE}
AXES_OPTIONS = {
    FORWARD: {"opencv": USUAL} | dict.fromkeys(("opengl", "unity", "negated"), EXOTIC),
    FROM_CENTRE: {"opencv": USUAL},
    INVERSE: dict.fromkeys(("opencv", "opengl"), OPEN) | dict.fromkeys(("unity", "ros"), EXOTIC),
}


@dataclass(frozen=True)
class Pose:
    """As its file has it, in the file's unit and axes.

    Attributes:
        rotation: (3, 3), or a (4,) quaternion in the file's order.
        offset: (3,) translation, or the camera's centre.
        directions: Which way it may map.
        orders: Of a quaternion's numbers.
        has_free_sign: Whether it may give what is in view a negative depth, to be repaired.
        cam2img: (3, 3), if the pose is from a projection matrix.
    """

    source: Parameter
    rotation: np.ndarray
    offset: np.ndarray
    directions: Options
    orders: Options
    is_centre: bool = False
    has_free_sign: bool = False
    cam2img: np.ndarray | None = None

    def world2cam(self, unit: float, direction: str = FORWARD, order: str = "xyzw") -> np.ndarray:
        """(3, 4) from metres. A matrix is kept as it is: far from the origin, the least change moves it."""
        rotation, offset = self.rotation, self.offset * unit
        if rotation.shape == (4,):
            rotation = Rotation.from_quat(rotation[[order.index(axis) for axis in "xyzw"]]).as_matrix()
        if direction == INVERSE:
            rotation = np.linalg.inv(rotation)
        is_centre = self.is_centre or direction != FORWARD
        return np.column_stack([rotation, -rotation @ offset if is_centre else offset])


def refuse_euler_angles(pose: Pose, camera: Camera) -> None:
    """Three numbers under a key such as `rotation` may be those, if only they leave the camera level."""
    source = pose.source
    if source.role != "rvec" or len(source.values) != 3 or "vec" in source.name or source.name == "r":
        return
    turns = np.array([Rotation.from_euler(order, source.values).as_matrix() for order in ("xyz", "XYZ")])
    if abs(camera.world2cam[0, 2]) > 2 * TILT_SPREAD and abs(turns[:, [0, 2], [2, 0]]).min() < TILT_SPREAD:
        raise source.fault(MAY_BE_EULER)


def read_pose(parameters: Sequence[Parameter]) -> Pose | None:
    """From the first of these that is there: a rotation and its offset, a projection, a pose matrix."""
    # In ROS's CameraInfo, which has K, D, R and P, R rectifies a stereo pair and is no pose.
    ros = {each.path for each in parameters if (each.name, each.role) == ("p", "projection_matrix")}
    ros -= {each.path for each in parameters if each.role in ("tvec", "centre")}
    parameters = [each for each in parameters if each.name != "r" or each.path not in ros]
    # A file may give the same rotation as a vector and as a matrix.
    rotation = find(parameters, "rvec", _rotation_matrix, 2e-3) or find(parameters, "quaternion")
    if rotation and (offset := find(parameters, "tvec") or find(parameters, "centre")):
        return _from_parts(rotation, offset)
    if rotation and rotation.role == "rvec":
        rotation.numbers()
    for role in ("projection_matrix", "pose"):
        if (source := find(parameters, role)) and (pose := _from_matrix(source)):
            return pose
    return None


def pose_readings(camera: Camera, pose: Pose, conventions: Conventions, unit: float) -> Iterator[Reading]:
    """`camera` with each pose that the file may mean, the likeliest first. No two are the same."""
    seen: list[np.ndarray] = []
    for direction, order in product(
        _options(conventions.pose, pose.directions).items(),
        _options(conventions.quaternion if len(pose.orders) > 1 else None, pose.orders).items(),
    ):
        world2cam = pose.world2cam(unit, direction[0], order[0])
        repair = pose.has_free_sign and direction[0] == FORWARD and conventions.camera_axes is None
        axes_options = {"opencv": USUAL} if repair else AXES_OPTIONS[direction[0]]
        for axes, up in product(
            _options(conventions.camera_axes, axes_options).items(),
            _options(conventions.up, UP_OPTIONS).items(),
        ):
            turned = CAMERA_AXES[axes[0]] @ world2cam
            turned[:, :3] = turned[:, :3] @ UP_AXES[up[0]].T
            if any(np.abs(turned - other).max() < 1e-3 for other in seen):
                continue
            seen.append(turned)
            keys = {"up": up[0], "pose": direction[0], "camera_axes": axes[0]}
            keys |= {"quaternion": order[0]} if len(pose.orders) > 1 else {}
            moved = replace(camera, world2cam=turned)
            costs = tuple(each[1] for each in (direction, order, axes, up))
            yield Reading(moved.with_positive_depth() if repair else moved, keys, costs)


def _options(stated: str | None, others: Options) -> Options:
    return {stated: USUAL} if stated else others


def _directions(source: Parameter, forward: float, inverse: float) -> Options:
    """The one that its keys name, or else both."""
    for key in reversed(source.keys):
        for direction, pattern in DIRECTIONS.items():
            if pattern.search(fold(key)):
                return {direction: USUAL}
    return {FORWARD: forward, INVERSE: inverse}


def _rotation_matrix(source: Parameter) -> np.ndarray:
    numbers = source.numbers()
    if len(numbers) == 3:
        if np.linalg.norm(numbers) > 2 * np.pi:
            raise source.fault("must be OpenCV's rotation vector, in radians, not Euler angles. Correct it")
        return Rotation.from_rotvec(numbers).as_matrix()
    if not is_rotation(matrix := numbers.reshape(3, 3)):
        raise source.fault("is not a rotation matrix. Correct it")
    return matrix


def _from_parts(source: Parameter, offset: Parameter) -> Pose:
    is_centre, orders = offset.role == "centre", {"xyzw": USUAL}
    is_opencv_s = source.name in ("r", "rvec", "rotvec", "rotationvector")
    if source.role == "quaternion":
        rotation, inverse = source.values, OPEN
        if abs(np.linalg.norm(rotation) - 1) > 0.01:
            raise source.fault("is no quaternion of length 1. Correct it")
        if "wxyz" in source.name or source.name == "qvec":
            orders = {"wxyz": USUAL}
        elif not source.by_axis and "xyzw" not in source.name:
            orders = dict.fromkeys(("wxyz", "xyzw"), OPEN)
    else:
        rotation = _rotation_matrix(source)
        is_plain = len(source.values) == 9 and "vec" not in source.name + offset.name and not is_centre
        inverse = OPEN if is_centre and not is_opencv_s else UNSAID if is_plain else EXOTIC
        is_named_a_vector = "vec" in source.name or (is_opencv_s and not source.by_axis)
        if len(source.values) == 3 and (is_centre or source.by_axis) and not is_named_a_vector:
            raise source.fault(MAY_BE_EULER)
    is_usual = inverse != OPEN
    directions = _directions(source, USUAL if is_usual else OPEN, inverse)
    if is_usual and not is_centre:
        directions[FROM_CENTRE] = directions.get(INVERSE) or EXOTIC
    return Pose(source, rotation, offset.numbers(), directions, orders, is_centre, is_usual)


def _from_matrix(source: Parameter) -> Pose | None:
    """Its numbers tell a pose from a projection. None for a projection with no pose in it, as ROS's has."""
    matrix, orders = source.numbers().reshape(-1, 4), {"xyzw": USUAL}
    if len(matrix) == 4 and not np.allclose(matrix[3], [0, 0, 0, 1]):
        matrix = matrix.T
    elif len(matrix) == 3 and not is_rotation(matrix[:, :3]) and is_rotation(source.values[:9].reshape(3, 3)):
        matrix = source.values.reshape(4, 3).T
    block, offset = matrix[:3, :3], matrix[:3, 3]
    is_affine = len(matrix) == 3 or np.allclose(matrix[3], [0, 0, 0, 1])
    if is_affine and is_rotation(block):
        costs = (USUAL, UNCOMMON) if re.search("extr|^rt$", source.name) else (OPEN, OPEN)
        costs = (UNCOMMON, OPEN) if source.name == "transformmatrix" else costs
        return Pose(source, block, offset, _directions(source, *costs), orders)
    if source.role == "projection_matrix" and not (is_affine and np.tril(block, -1).any()):
        return None
    if not is_affine or np.linalg.matrix_rank(block) < 3:
        raise source.fault("is neither a pose nor a projection with perspective. Correct it")
    sign = np.sign(np.linalg.det(block))
    cam2img, rotation = rq(sign * block)
    signs = np.sign(np.diag(cam2img))
    cam2img, rotation = cam2img * signs, rotation * signs[:, None]
    offset, cam2img = np.linalg.solve(cam2img, sign * offset), cam2img / cam2img[2, 2]
    if min(cam2img[0, 0], cam2img[1, 1]) < SHORTEST_FOCAL:
        raise source.fault("is neither a rotation with a translation, nor a projection to pixels. Correct it")
    return Pose(source, rotation, offset, {FORWARD: USUAL}, orders, False, True, cam2img)
