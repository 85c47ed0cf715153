"""Scenes rendered from a seed, for the demo, tests and benchmarks. Needs no torch."""

from .cityuhk_layout import write_cityuhk_layout, write_cityuhk_scene, write_cityuhk_splits
from .crowd import Crowd, follow
from .gsr_layout import write_gsr_clip
from .layout import write_wildtrack_layout
from .renderer import Renderer
from .rig import ring_rig
from .scene_layout import write_scene
from .walking import walk

__all__ = [
    "Crowd",
    "Renderer",
    "follow",
    "ring_rig",
    "walk",
    "write_cityuhk_layout",
    "write_cityuhk_scene",
    "write_cityuhk_splits",
    "write_gsr_clip",
    "write_scene",
    "write_wildtrack_layout",
]
