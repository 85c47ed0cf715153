"""A user's own site: the scene file, its footage and its labels. Needs no torch."""

from ..footage import Instant
from .description import require_cameras
from .reading import read_scene
from .scene import Scene

__all__ = ["Instant", "Scene", "read_scene", "require_cameras"]
