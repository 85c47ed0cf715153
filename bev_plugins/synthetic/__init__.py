"""Scenes rendered from a seed, for the demo, tests and benchmarks. Needs only NumPy, SciPy and OpenCV."""

from .crowd import Crowd, follow
from .layout import write_wildtrack_layout
from .renderer import Renderer
from .rig import ring_rig
from .walking import walk

__all__ = ["Crowd", "Renderer", "follow", "ring_rig", "walk", "write_wildtrack_layout"]
