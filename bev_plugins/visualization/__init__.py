"""Pictures, as (H, W, 3) uint8 RGB arrays."""

from .samples import draw_inputs, draw_result
from .window import require_display, show

__all__ = ["draw_inputs", "draw_result", "require_display", "show"]
