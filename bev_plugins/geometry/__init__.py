"""Cameras and the ground, in float64 NumPy. docs/formats.md has the conventions."""

from .body import USUAL_STATURE, label_boxes, outlines
from .calibration.conventions import Conventions
from .calibration.faults import camera_fault, person_pixels, share_of_picture
from .calibration.point_pairs import read_point_pairs
from .calibration.reading import read_calibration, read_opencv_camera, read_tsai_camera
from .calibration.result import Calibration, PointPairs
from .calibration.tsai import tsai_camera
from .camera import Camera
from .fitting import fit_camera
from .ground import Ground, GroundGrid, Lattice, coverage, inside_regions
from .lenses import FisheyeLens, Lens, OpenCVLens, TsaiLens
from .pitch import PENALTY_AREAS, PITCH_AREA, PITCH_LINES, PITCH_SEGMENTS
from .pixels import apply_affine, box_feet, inside_image, resize_matrix
from .pose import bev_window, height_and_pitch, pitched_camera, with_pose
from .soccernet_camera import camera_from_soccernet, camera_to_soccernet, read_soccernet_camera
from .view import View
