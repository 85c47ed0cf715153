"""Scenes rendered from a seed, for the demo, benchmarks and experiments. Needs no torch."""

from .cityuhk_layout import write_cityuhk_layout, write_cityuhk_scene, write_cityuhk_splits
from .crowd import Crowd, follow, walk
from .gsr_layout import write_gsr_clip
from .renderer import Renderer
from .rig import ring_rig
from .wildtrack_layout import write_wildtrack_layout
