"""Cameras and the ground, in float64 NumPy. docs/coordinates.md has the conventions."""

from .calibration import read_opencv_camera, read_tsai_camera, tsai_camera
from .camera import Camera
from .ground import Ground, GroundGrid, Lattice, coverage
from .lenses import Lens, OpenCVLens, TsaiLens
from .pixels import apply_affine, inside_image, resize_matrix

__all__ = [
    "Camera",
    "Ground",
    "GroundGrid",
    "Lattice",
    "Lens",
    "OpenCVLens",
    "TsaiLens",
    "apply_affine",
    "coverage",
    "inside_image",
    "read_opencv_camera",
    "read_tsai_camera",
    "resize_matrix",
    "tsai_camera",
]
