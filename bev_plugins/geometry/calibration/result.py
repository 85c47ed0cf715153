"""What calibrating one camera gives."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ..camera import Camera


@dataclass(frozen=True, eq=False)
class PointPairs:
    """Pairs of a pixel and its place on the ground, and how well a camera fits them.

    Attributes:
        pixels: (N, 2), in the footage.
        positions: (N, 2) metres.
        fitted: (N, 2) pixels at which the camera sees the positions. NaN where it does not.
    """

    pixels: np.ndarray
    positions: np.ndarray
    fitted: np.ndarray

    @property
    def residuals(self) -> np.ndarray:
        """(N,) pixels."""
        return np.linalg.norm(self.fitted - self.pixels, axis=1)


@dataclass(frozen=True)
class Calibration:
    """A camera, and what is wrong or doubtful about it.

    Attributes:
        camera: With a fault, a best guess to draw, or None if there is none.
        fault: Why the camera must not be used, and the fix.
        mirrored: Whether the footage is known to be a mirror image of the site.
        pose_question: If its R and T fit another pose as well, a message, unless a camera `shows_pose`.
        is_opencv_s: Whether the file has OpenCV's layout, in which R and T have a set meaning.
        shows_pose: Whether its R and T make sense only from the world to the camera.
    """

    camera: Camera | None
    fault: str | None = None
    warnings: tuple[str, ...] = ()
    pairs: PointPairs | None = None
    mirrored: bool = False
    pose_question: str | None = None
    is_opencv_s: bool = False
    shows_pose: bool = False

    def checked_camera(self) -> Camera:
        if self.fault or self.camera is None:
            raise InputError(self.fault)
        return self.camera
