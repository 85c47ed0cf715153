"""Pictures, as (H, W, 3) uint8 RGB arrays."""

from .minimap import Minimap, draw_tracks
from .samples import draw_inputs, draw_result
from .video import VideoWriter
from .window import require_display, show

__all__ = ["Minimap", "VideoWriter", "draw_inputs", "draw_result", "draw_tracks", "require_display", "show"]
