"""Calibrations that cannot be right, whatever the footage shows."""

import numpy as np

from .camera import Camera
from .ground import HEAD_HEIGHT, Ground

LOWEST, USUAL_HEIGHT, HIGHEST = 0.5, 4.0, 140.0  # metres above the ground
SMALLEST_PERSON = 4.0  # pixels
GLIMPSE = 0.03  # a share of the area, and of the picture
MIX_UPS = {  # how many times too large: the true unit, and the one that it was read as
    1000: ("mm", "m"),
    100: ("cm", "m"),
    10: ("mm", "cm"),
    0.1: ("cm", "mm"),
    0.01: ("m", "cm"),
    0.001: ("m", "mm"),
}


def camera_fault(camera: Camera, ground: Ground) -> str | None:
    """Why this camera cannot be watching that ground, and the mend. None if it can."""
    (x, y, height), who = camera.centre, f"Camera '{camera.name}'"
    if not LOWEST <= abs(height) <= HIGHEST:
        excess = max(abs(height), 1e-9) / USUAL_HEIGHT
        true, read = MIX_UPS[min(MIX_UPS, key=lambda factor: abs(np.log(excess / factor)))]
        return (
            f"{who} would be {abs(height):.4g} m from the ground. Its unit is probably wrong, as when {true} "
            f"are read as {read}: then give it 'unit: {true}'. The ground must also be at z = 0."
        )
    if height < 0:
        return (
            f"{who} is {-height:.3g} m under the ground. If the calibration's z points down, calibrate again "
            "with x and y swapped. If it is the camera's pose in the world, invert it."
        )
    place, spots = f"{who}, at x = {x:.1f}, y = {y:.1f} and {height:.1f} m up,", ground.spots()
    if max(camera.project_plane(spots)[1].mean(), share_of_picture(camera, ground)) < GLIMPSE:
        if camera.depth(np.append(ground.centre, 0)) < 0:
            return (
                f"{place} faces away from the area. Check that the calibration is this camera's and maps the "
                "world to the camera, and that 'ground' is in the same coordinates."
            )
        return (
            f"{place} sees next to none of the area. Check its unit, and that 'ground' is in the same "
            "coordinates; or leave the camera out."
        )
    if (tallest := person_pixels(camera, spots).max()) < SMALLEST_PERSON:
        return f"{place} would show people {tallest:.1f} pixels tall at most. Check its unit."
    return None


def share_of_picture(camera: Camera, ground: Ground) -> float:
    """How much of the camera's picture shows the area, from 0 to 1."""
    picture = Ground((0, camera.size[1]), (0, camera.size[0]))
    return float(ground.contains(camera.to_plane(picture.spots())).mean())


def person_pixels(camera: Camera, positions: np.ndarray) -> np.ndarray:
    """(N,): about how many pixels long a person is, seen side-on at each of (N, 2) positions."""
    distances = np.hypot(np.linalg.norm(positions - camera.centre[:2], axis=1), camera.centre[2])
    return camera.cam2img[1, 1] * HEAD_HEIGHT / distances
