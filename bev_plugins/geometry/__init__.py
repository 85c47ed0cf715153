"""Cameras and the ground, in float64 NumPy. docs/coordinates.md has the conventions."""

from .calibration import read_opencv_camera, read_tsai_camera, tsai_camera
from .camera import Camera
from .fitting import camera_from_homography, fit_camera
from .ground import HEAD_HEIGHT, Ground, GroundGrid, Lattice, coverage
from .lenses import Lens, OpenCVLens, TsaiLens
from .pitch import PENALTY_AREAS, PITCH, PITCH_AREA, PITCH_LINES, PITCH_SEGMENTS
from .pixels import apply_affine, inside_image, resize_matrix
from .pose import bev_window, height_and_pitch, pitched_camera, with_pose
from .soccernet_camera import camera_from_soccernet, camera_to_soccernet, read_soccernet_camera

__all__ = [
    "HEAD_HEIGHT",
    "PENALTY_AREAS",
    "PITCH",
    "PITCH_AREA",
    "PITCH_LINES",
    "PITCH_SEGMENTS",
    "Camera",
    "Ground",
    "GroundGrid",
    "Lattice",
    "Lens",
    "OpenCVLens",
    "TsaiLens",
    "apply_affine",
    "bev_window",
    "camera_from_homography",
    "camera_from_soccernet",
    "camera_to_soccernet",
    "coverage",
    "fit_camera",
    "height_and_pitch",
    "inside_image",
    "pitched_camera",
    "read_opencv_camera",
    "read_soccernet_camera",
    "read_tsai_camera",
    "resize_matrix",
    "tsai_camera",
    "with_pose",
]
