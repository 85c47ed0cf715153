"""Calibrations that cannot be right, whatever the footage shows."""

import re
from dataclasses import replace

import numpy as np

from ..body import USUAL_STATURE
from ..camera import Camera
from ..ground import Ground

LOWEST, USUAL_HEIGHT, HIGHEST = 0.5, 4.0, 140.0  # metres above the ground
SMALLEST_PERSON = 4.0  # pixels
GLIMPSE = 0.03  # a share of the area, and of the picture
STEEP = np.radians(65)  # of pitch; beyond it, the top of the picture may face any way
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}  # in metres
UNIT_WORDS = dict(metre="m", meter="m", centi="c", milli="m", kilo="k", feet="ft", foot="ft", inch="in")


def camera_fault(camera: Camera, ground: Ground, unit: float = 1.0) -> str | None:
    """Why this camera cannot be watching that ground, and the fix. None if it can.

    `unit` is the one that its calibration was read in, in metres.
    """
    (x, y, height), who = camera.centre, f"Camera '{camera.name}'"
    if not LOWEST <= abs(height) <= HIGHEST:
        return f"{who} would be {abs(height):.4g} m from the ground. {_why_that_height(camera, ground, unit)}"
    if height < 0:
        return (
            f"{who} is {-height:.3g} m under the ground. If its world's up is not z, give it 'up', such as "
            "'up: -z'. If its file has the camera's pose in the world, give it 'pose: camera_to_world'."
        )
    place = f"{who}, at x = {x:.1f}, y = {y:.1f} and {height:.1f} m up,"
    if not _sees(camera, ground):
        if camera.depth(np.append(ground.centre, 0)) < 0:
            return (
                f"{place} faces away from the area. Check that the calibration is this camera's, and that "
                "'ground' is in the same coordinates."
            )
        return (
            f"{place} sees next to none of the area. Check that 'ground' is in the same coordinates, and the "
            "calibration's unit; or leave the camera out."
        )
    if (tallest := person_pixels(camera, ground.spots()).max()) < SMALLEST_PERSON:
        return f"{place} would show people {tallest:.1f} pixels tall at most. Check its unit and its lens."
    return None


def _why_that_height(camera: Camera, ground: Ground, unit: float) -> str:
    """The unit is blamed only if another one gives a possible height, and a view of the area."""
    height = abs(camera.centre[2])
    others = [name for name in ("m", "cm", "mm") if LOWEST <= height * UNITS[name] / unit <= HIGHEST]
    others.sort(key=lambda name: abs(np.log(height * UNITS[name] / unit / USUAL_HEIGHT)))
    for name in others:
        rescaled = replace(camera, world2cam=camera.world2cam * [1, 1, 1, UNITS[name] / unit])
        if _sees(rescaled, ground):
            return f"Its unit is probably wrong: give it 'unit: {name}'."
    if min(share_of_area(camera, ground), share_of_picture(camera, ground)) >= 3 * GLIMPSE:
        return (
            f"It must be {LOWEST:g} to {HIGHEST:g} m up. The area is in view, so the unit seems right, and "
            "the focal length or the floor's level is not. Calibrate it again."
        )
    return (
        "Its pose must be relative to the floor, at z = 0, and not to another camera or a tilted board."
        + (
            f" It may also need 'unit: {others[0]}', and a 'ground' in the same coordinates."
            if others
            else ""
        )
    )


def _sees(camera: Camera, ground: Ground) -> bool:
    return share_of_area(camera, ground) >= GLIMPSE or share_of_picture(camera, ground) >= GLIMPSE


def share_of_area(camera: Camera, ground: Ground) -> float:
    """How much of the area is in the camera's picture, from 0 to 1."""
    return float(camera.project_plane(ground.spots())[1].mean())


def share_of_picture(camera: Camera, ground: Ground) -> float:
    """How much of the camera's picture shows the area, from 0 to 1."""
    picture = Ground((0, camera.size[1]), (0, camera.size[0]))
    return float(ground.contains(camera.to_plane(picture.spots())).mean())


def person_pixels(camera: Camera, positions: np.ndarray) -> np.ndarray:
    """(N,): about how many pixels long a person is, seen side-on at each of (N, 2) positions."""
    distances = np.hypot(np.linalg.norm(positions - camera.centre[:2], axis=1), camera.centre[2])
    return camera.cam2img[1, 1] * USUAL_STATURE / distances


def unit_symbol(word: str) -> str:
    """As "cm" for "Centimetres"."""
    singular = re.sub(r"(?<=ch)es$|s$", "", word.lower())
    return re.sub("|".join(UNIT_WORDS), lambda part: UNIT_WORDS[part[0]], singular)
