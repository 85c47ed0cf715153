"""Calibrations that cannot be right, whatever the footage shows."""

import numpy as np

from .camera import Camera
from .ground import Ground

LOWEST, HIGHEST = 0.3, 120.0  # metres above the ground
USUAL_HEIGHT = 5.0
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SMALLEST_PERSON = 4.0  # pixels


def camera_fault(camera: Camera, ground: Ground) -> str | None:
    """Why this camera cannot be watching that ground, and the mend. None if it can."""
    (x, y, height), who = camera.centre, f"Camera '{camera.name}'"
    if not LOWEST <= abs(height) <= HIGHEST:
        mend = "cm or unit: mm" if abs(height) > HIGHEST else "m or unit: cm"
        return (
            f"{who} would be {abs(height):.4g} m from the ground, so its unit is probably wrong. Give the "
            f"calibration's own, such as unit: {mend}; the ground must be at z = 0."
        )
    if height < 0:
        return (
            f"{who} is {-height:.3g} m under the ground. If the calibration's z points down, calibrate again "
            "with x and y swapped; if it gives the camera's pose in the world, invert it."
        )
    spots = np.stack(np.meshgrid(*np.linspace(ground.low, ground.high, 100).T), -1).reshape(-1, 2)
    if any(camera.project_plane(spots, level)[1].any() for level in (0.0, 1.0)):
        return None
    place = f"{who}, at x = {x:.1f}, y = {y:.1f} and {height:.1f} m up,"
    if camera.depth(np.append(ground.centre, 0)) < 0:
        return (
            f"{place} faces away from the area. Check that the calibration is this camera's and maps the "
            "world to the camera, and that 'ground' is in the same coordinates."
        )
    return f"{place} sees none of the area. Check its unit, and that 'ground' is in the same coordinates."
