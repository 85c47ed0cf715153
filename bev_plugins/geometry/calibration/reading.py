"""Cameras from calibration files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..camera import Camera
from ..ground import Ground
from ..lenses import OpenCVLens
from .conventions import USUAL, Conventions, choose_reading
from .extrinsics import FORWARD, Pose, pose_readings, read_pose, refuse_euler_angles
from .homography import Homography
from .intrinsics import is_off_centre, read_cam2img, read_lens, read_size, refuse_unread_size
from .parameters import Parameter, files_of, find, read_parameters
from .picture_size import SAME_SHAPE, Size, other_proportions, size_question, stretch
from .result import Calibration
from .rigs import choose_camera
from .tsai import TSAI_UNIT, tsai_camera, tsai_values

NEAR_ZERO = 0.1  # sides of the picture; a principal point within this is counted from the middle
COMMONEST_SIZE = 1080, 1920


def read_calibration(
    name: str, size: Size, paths: Sequence[Path], unit: float | None, conventions: Conventions | None = None
) -> Camera:
    """The camera of calibration files, for footage of (H, W).

    Args:
        name: Also chooses the camera, in files that hold several.
        paths: One file, or the intrinsics and the extrinsics.
        unit: Metres in the files' unit. None is millimetres for Tsai's XML, and else metres.
        conventions: What the files do not say.
    """
    return calibrate_from_files(name, size, paths, unit, conventions or Conventions(), None).checked_camera()


def read_opencv_camera(
    name: str, size: Size, intrinsics: Path, extrinsics: Path, unit: float = 1.0
) -> Camera:
    """A dataset's camera, whose (H, W) and conventions are known. `unit` is the files' unit in metres."""
    parameters = read_parameters([intrinsics, extrinsics])
    cam2img, pose = read_cam2img(parameters), read_pose(parameters)
    if cam2img is None or pose is None:
        raise _incomplete(parameters, pose)
    return Camera(name, size, cam2img, pose.world2cam(unit), read_lens(parameters, None))


def read_tsai_camera(name: str, path: Path) -> Camera:
    """Reads the Tsai XML of PETS and EPFL, in millimetres."""
    return tsai_camera(name, tsai_values(read_parameters([path])))


def calibrate_from_files(
    name: str,
    size: Size,
    paths: Sequence[Path],
    unit: float | None,
    conventions: Conventions,
    ground: Ground | None,
) -> Calibration:
    """As `read_calibration`. The `ground` that the camera watches rules out readings, and shows faults."""
    parameters = choose_camera(read_parameters(paths), name, conventions.calibration_name)
    if kappa := find(parameters, "kappa1"):
        unit = unit or TSAI_UNIT
        camera = tsai_camera(name, tsai_values(parameters), unit)
        rotation, offset = camera.world2cam[:, :3], camera.world2cam[:, 3]
        pose = Pose(kappa, rotation, offset, {FORWARD: USUAL}, {"xyzw": USUAL}, has_free_sign=True)
        camera = _rescaled(replace(camera, size=conventions.calibrated_size or camera.size), size, paths[0])
        return choose_reading(list(pose_readings(camera, pose, conventions, 1.0)), ground, unit, paths[0])
    return _calibrate(name, size, parameters, unit or 1.0, conventions, ground)


def likely_size(name: str, paths: Sequence[Path], conventions: Conventions) -> Size:
    """The (H, W) that the files state, or else that of a picture around their principal point."""
    parameters = choose_camera(read_parameters(paths), name, conventions.calibration_name)
    if find(parameters, "kappa1"):
        return tsai_camera(name, tsai_values(parameters)).size
    pose = read_pose(parameters)
    is_bare = len(parameters) == 1 and not parameters[0].keys
    cam2img = (
        pose.cam2img if pose and pose.cam2img is not None else None if is_bare else read_cam2img(parameters)
    )
    point = None if cam2img is None or cam2img[:2, 2].min() < NEAR_ZERO * cam2img[0, 0] else cam2img[:2, 2]
    source = find(parameters, "camera_matrix") or (pose.source if pose else parameters[0])
    around = COMMONEST_SIZE if point is None else (round(2 * point[1]), round(2 * point[0]))
    return read_size(parameters, source, point) or around


def _calibrate(
    name: str,
    size: Size,
    parameters: list[Parameter],
    unit: float,
    conventions: Conventions,
    ground: Ground | None,
) -> Calibration:
    if len(parameters) == 1 and not parameters[0].keys and len(parameters[0].values) == 9:
        parameters = [replace(parameters[0], keys=("homography",))]  # even one that is shaped like a K
    pose, lens = read_pose(parameters), read_lens(parameters, conventions.distortion_model)
    cam2img = read_cam2img(parameters)
    if pose and pose.cam2img is not None:
        if lens != OpenCVLens() and cam2img is not None and not np.allclose(cam2img, pose.cam2img, 0.01, 1):
            raise pose.source.fault(
                "has another camera matrix than the lens has. Give the pose as rvec and tvec"
            )
        cam2img = pose.cam2img
    source = pose.source if pose else find(parameters, "homography")
    if source is None or (cam2img is None and (pose or lens != OpenCVLens())):
        raise _incomplete(parameters, pose)
    calibrated, to_corner, warnings = _picture(parameters, source, cam2img, size, conventions)
    cam2img = None if cam2img is None else to_corner @ cam2img
    if pose and cam2img is not None:
        camera = _rescaled(Camera(name, calibrated or size, cam2img, np.eye(3, 4), lens), size, source.path)
        found = choose_reading(
            list(pose_readings(camera, pose, conventions, unit)), ground, unit, source.path
        )
        if found.camera and not found.fault:
            refuse_euler_angles(pose, found.camera)
    elif lens != OpenCVLens() and not conventions.distortion_model:
        raise source.fault(
            "may be for undistorted pixels, or for the footage's own. For the first, give the camera its "
            "lens's 'distortion_model', such as plumb_bob. For the second, give it 'distortion_model: none'"
        )
    else:
        homography = Homography(source, name, calibrated or size, to_corner, unit, cam2img, ground)
        found = homography.calibrate(conventions.homography, is_size_known=bool(calibrated))
        if found.camera:
            found = replace(found, camera=_rescaled(replace(found.camera, lens=lens), size, source.path))
    is_opencv_s = find(parameters, "camera_matrix") is not None
    return replace(found, warnings=(*warnings, *found.warnings), is_opencv_s=is_opencv_s)


def _picture(
    parameters: list[Parameter],
    source: Parameter,
    cam2img: np.ndarray | None,
    size: Size,
    conventions: Conventions,
) -> tuple[Size | None, np.ndarray, list[str]]:
    """The (H, W) that was calibrated if it is stated, a (3, 3) map to our pixels, and any warning."""
    source = find(parameters, "camera_matrix") or source
    point = None if cam2img is None else cam2img[:2, 2]
    seems_centred = point is not None and bool((np.abs(point) < NEAR_ZERO * np.array(size[::-1])).all())
    is_centred = conventions.pixel_origin == "centre" if conventions.pixel_origin else seems_centred
    point = None if is_centred else point
    calibrated = conventions.calibrated_size or read_size(parameters, source, point)
    to_corner, warnings = np.eye(3), []
    if not calibrated:
        refuse_unread_size(parameters, point, size)
        if point is not None and is_off_centre(point, size):
            width, height = np.rint(2 * point).astype(int)
            subject = f"{source.path}, by its principal point, seems to be"
            raise InputError(size_question(subject, (height, width), size))
    if is_centred:
        to_corner[:2, 2] = np.divide((calibrated or size)[::-1], 2)
        if not calibrated:
            warnings.append(
                f"{source.path} counts pixels from the middle of a picture, which is taken to be the "
                f"footage's {size[1]} x {size[0]}. State the size as the camera's 'calibrated_size'."
            )
    return calibrated, to_corner, warnings


def _incomplete(parameters: Sequence[Parameter], pose: Pose | None) -> InputError:
    roles = {each.role for each in parameters}
    if pose or "homography" in roles:
        lacking = "'camera_matrix' (or 'K', or fx, fy, cx and cy)"
    elif roles & {"rvec", "quaternion"} and "projection_matrix" not in roles:
        lacking = "'tvec' (or 'T', or the camera's 'centre')"
    else:
        lacking = "'rvec' (or 'R'), 'pose', 'projection_matrix' or 'homography' that places the camera"
    unread = [each.key[:30] for each in parameters if each.role is None and len(each.values) > 2]
    hint = f", rename a key that is not read ({', '.join(list(dict.fromkeys(unread))[:4])})" if unread else ""
    return InputError(
        f"{files_of(parameters)}: there is no {lacking}. Add it{hint}, or give two files: the intrinsics and "
        "the extrinsics."
    )


def _rescaled(camera: Camera, size: Size, path: Path) -> Camera:
    """Other proportions may come from a crop, unless the stretch is just what makes the pixels square."""
    if camera.size == size:
        return camera
    resized = camera.resized(size)
    aspects = stretch(camera.size, size), resized.cam2img[0, 0] / resized.cam2img[1, 1]
    if min(abs(aspect - 1) for aspect in aspects) > SAME_SHAPE:
        raise InputError(other_proportions(path, camera.size, size))
    return resized
