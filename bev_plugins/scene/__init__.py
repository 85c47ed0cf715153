"""A user's own site: the scene file, its footage and its labels. Needs no torch."""

from ..footage import Instant
from .camera_entry import CameraEntry
from .scene import Scene, read_scene
from .scene_file import SceneFile
