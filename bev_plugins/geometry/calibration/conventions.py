"""What a calibration file may leave unsaid, and how to tell it from the camera that each reading gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..camera import Camera
from ..ground import Ground
from ..pose import height_and_pitch
from .faults import STEEP, USUAL_HEIGHT, camera_fault, share_of_area, share_of_picture
from .picture_size import Size
from .result import Calibration

# Each row is one of our axes, in the file's. The ground's x and y stay the file's two floor axes, in order.
UP_AXES = {
    sign + axis: np.eye(3)[[*(other for other in range(3) if other != index), index]] * [[1], [1], [factor]]
    for axis, index in (("z", 2), ("y", 1), ("x", 0))
    for sign, factor in (("", 1), ("-", -1))
}
# Each row is one of right, down and forward, in the file's camera axes.
CAMERA_AXES = {
    "opencv": np.eye(3),
    "opengl": np.diag([1.0, -1, -1]),
    "unity": np.diag([1.0, -1, 1]),
    "ros": np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    "negated": -np.eye(3),
}
CHOICES = {
    "up": tuple(UP_AXES),
    "pose": ("world_to_camera", "camera_to_world", "rotation_and_centre"),
    "camera_axes": tuple(CAMERA_AXES),
    "quaternion": ("wxyz", "xyzw"),
    "homography": ("uv_to_xy", "vu_to_xy", "xy_to_uv", "xy_to_vu"),
    "pixel_origin": ("corner", "centre"),
    "distortion_model": ("plumb_bob", "fisheye", "none"),
}
DEFAULTS = {"up": "z", "pose": "world_to_camera", "camera_axes": "opencv"}
# Costs are minus the log of a probability: first, those of a convention.
USUAL = 0.0  # what the scene or the file says, or what such keys nearly always mean
OPEN, UNCOMMON = 0.5, 2.0
RARE, EXOTIC = 3.0, 4.5  # from RARE on, only the scene can choose it
UNSAID = 3.5  # another pose than OpenCV's, under keys such as R and T, which many tools use for theirs
BETTER_FIT = 1.5  # by this, such a pose must suit the ground better for OpenCV's to be refused
FAULTY = 5.0  # the cost of a camera that cannot be watching the ground
CERTAIN = 4.5  # by how much a reading must cost less than any other, to be inferred
CLOSE = 2.0  # a rare reading this near the usual one is worth a warning
TILT_SPREAD = np.radians(3)  # of the picture's rows, from the level
USUAL_PITCH, OVERHEAD = np.radians([55, 75])  # downwards, at most and at least
MOST_SUGGESTIONS = 3


@dataclass(frozen=True)
class Conventions:
    """A camera's scene keys of the same names. `CHOICES` has their values, and None leaves one to the file.

    Attributes:
        calibration_name: The camera's name in a file that holds several.
        calibrated_size: (H, W) of the pictures that were calibrated.
    """

    calibration_name: str | None = None
    calibrated_size: Size | None = None
    up: str | None = None
    pose: str | None = None
    camera_axes: str | None = None
    quaternion: str | None = None
    homography: str | None = None
    pixel_origin: str | None = None
    distortion_model: str | None = None


@dataclass(frozen=True)
class Reading:
    """One way to read a file: its camera, the scene keys that would choose it, and the cost of each."""

    camera: Camera
    keys: dict[str, str]
    costs: tuple[float, ...]


def mounting_cost(camera: Camera) -> float:
    """Nearly all cameras are upright or look straight down, and a few are on their side or upside down."""
    (right, down, _), pitch = camera.world2cam[:, 2], height_and_pitch(camera)[1]
    density = 1.5 if pitch > OVERHEAD else 0.2 if pitch > STEEP else 0.02
    if pitch > np.radians(-10):
        tilt, is_upright = min(abs(right), abs(down)) / TILT_SPREAD, -down > abs(right)
        peak = (100 if is_upright else 1.5) / (1 if pitch < USUAL_PITCH else 4)
        density += peak * np.exp(-tilt) + is_upright * np.exp(-tilt / 5)
    return -float(np.log(density))


def fault_on(ground: Ground | None, camera: Camera, unit: float) -> str | None:
    return camera_fault(camera, ground, unit) if ground else None


def _placement_cost(camera: Camera, ground: Ground | None) -> float:
    """From 0 to `FAULTY`. Cameras are a few metres up, and aimed at the area."""
    if fault_on(ground, camera, 1.0):
        return FAULTY
    seen = max(share_of_area(camera, ground), share_of_picture(camera, ground)) if ground else 1.0
    return min(np.log(camera.centre[2] / USUAL_HEIGHT) ** 2 / 2 - 1.5 * np.log(seen), FAULTY - 0.1)


def _likeliest(readings: Sequence[Reading], ground: Ground | None) -> list[tuple[float, Reading]]:
    """Those above the ground that are not certainly worse than the best, and by how much they are."""
    bounds = [
        (sum(each.costs) + mounting_cost(each.camera), each) for each in readings if each.camera.centre[2] > 0
    ]
    costs, least = [], np.inf
    for bound, each in sorted(bounds, key=lambda pair: pair[0]):
        if bound < least + CERTAIN:  # the rest need not be projected
            costs.append((bound + _placement_cost(each.camera, ground), each))
            least = min(least, costs[-1][0])
    costs.sort(key=lambda pair: pair[0])
    return [(cost - least, each) for cost, each in costs if cost < least + CERTAIN]


def choose_reading(
    readings: Sequence[Reading], ground: Ground | None, unit: float, file: Path
) -> Calibration:
    """The first is the most conventional. If several could be right, the fault names the keys of each."""
    first, ranked = readings[0], _likeliest(readings, ground)
    likely = [each for _, each in ranked]
    sound = [each for each in likely if not fault_on(ground, each.camera, unit)]
    unaided = [each for each in sound if max(each.costs) < RARE]
    if not sound or sound[0] is not likely[0] or _changes_pose(sound[0], first) or _is_turned(sound[0]):
        # Then a plain mistake is at least as likely as another convention.
        own = next((each for each in likely if max(each.costs) < RARE and each not in sound), first)
        fault = fault_on(ground, own.camera, unit)
        if fault and sound and not any(own.costs):
            return Calibration(own.camera, f"{fault} Otherwise, {_ask_for_keys(sound, file)}")
        if not sound:
            return Calibration(own.camera, fault)
    if likely[0] is first and unaided == [first] and not any(first.costs):
        close = [each for cost, each in ranked if cost < CLOSE and each in sound]
        if rivals := [(cost, each) for cost, each in ranked if each in sound and max(each.costs) == UNSAID]:
            question = _ask_for_keys([first, *(each for _, each in rivals)], file)
            if rivals[0][0] < UNSAID - BETTER_FIT:
                return Calibration(first.camera, question)
            return Calibration(first.camera, pose_question=question)
        warnings = (_ask_for_keys(close, file),) if close[1:] else ()
        return Calibration(
            first.camera, None, warnings, shows_pose=any(UNSAID in each.costs for each in readings)
        )
    if sound == unaided == likely[:1] and mounting_cost(likely[0].camera) < 0 and not _is_turned(likely[0]):
        return Calibration(likely[0].camera)
    offered = sound[: MOST_SUGGESTIONS - 1]
    if first not in offered and first.camera.centre[2] > 0 and not fault_on(ground, first.camera, unit):
        sound = [*offered, first]
    return Calibration(sound[0].camera, _ask_for_keys(sound, file))


def _is_turned(reading: Reading) -> bool:
    """Whether its camera is on its side or upside down."""
    right, down, _ = reading.camera.world2cam[:, 2]
    return bool(-down < abs(right) and height_and_pitch(reading.camera)[1] < STEEP)


def _changes_pose(reading: Reading, first: Reading) -> bool:
    return any(reading.keys[key] != first.keys[key] for key in ("pose", "camera_axes"))


def _ask_for_keys(readings: Sequence[Reading], file: Path) -> str:
    """A message with the keys of each reading that are not the defaults, and where they put the camera."""
    readings, options = readings[:MOST_SUGGESTIONS], []
    needed = [key for key in CHOICES if any(each.keys.get(key) != DEFAULTS.get(key) for each in readings)]
    for each in readings:
        keys = ", ".join(f"{key}: {each.keys[key]}" for key in needed or each.keys)
        (x, y, _), (height, pitch) = each.camera.centre, height_and_pitch(each.camera)
        options.append(
            f"'{keys}' if it is at ({x:.1f}, {y:.1f}), {height:.1f} m up and tilted {np.degrees(pitch):.0f} "
            "degrees down"
        )
    advice = f"Give camera '{readings[0].camera.name}' {'; or '.join(options)}."
    if "y" in readings[0].keys["up"]:
        return f"{file}: the vertical axis seems to be y. {advice} Every camera of that world needs its 'up'."
    return f"{file} does not say which way its axes run. {advice}"
