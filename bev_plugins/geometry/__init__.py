"""Cameras and the ground, in float64 NumPy. docs/formats.md has the conventions."""

from .body import USUAL_STATURE, label_boxes, outlines
from .calibration.conventions import Conventions
from .calibration.faults import camera_fault, person_pixels, share_of_picture
from .calibration.point_pairs import camera_from_points, read_point_pairs
from .calibration.reading import read_calibration, read_opencv_camera, read_tsai_camera
from .calibration.result import Calibration, PointPairs
from .calibration.tsai import tsai_camera
from .camera import Camera
from .fitting import fit_camera
from .ground import Ground, GroundGrid, Lattice, coverage, inside_regions
from .lenses import FisheyeLens, Lens, OpenCVLens, TsaiLens
from .pitch import PENALTY_AREAS, PITCH, PITCH_AREA, PITCH_LINES, PITCH_SEGMENTS
from .pixels import apply_affine, box_feet, inside_image, resize_matrix
from .pose import bev_window, height_and_pitch, pitched_camera, with_pose
from .soccernet_camera import camera_from_soccernet, camera_to_soccernet, read_soccernet_camera
from .view import View

__all__ = [
    "PENALTY_AREAS",
    "PITCH",
    "PITCH_AREA",
    "PITCH_LINES",
    "PITCH_SEGMENTS",
    "USUAL_STATURE",
    "Calibration",
    "Camera",
    "Conventions",
    "FisheyeLens",
    "Ground",
    "GroundGrid",
    "Lattice",
    "Lens",
    "OpenCVLens",
    "PointPairs",
    "TsaiLens",
    "View",
    "apply_affine",
    "bev_window",
    "box_feet",
    "camera_fault",
    "camera_from_points",
    "camera_from_soccernet",
    "camera_to_soccernet",
    "coverage",
    "fit_camera",
    "height_and_pitch",
    "inside_image",
    "inside_regions",
    "label_boxes",
    "outlines",
    "person_pixels",
    "pitched_camera",
    "read_calibration",
    "read_opencv_camera",
    "read_point_pairs",
    "read_soccernet_camera",
    "read_tsai_camera",
    "resize_matrix",
    "share_of_picture",
    "tsai_camera",
    "with_pose",
]
