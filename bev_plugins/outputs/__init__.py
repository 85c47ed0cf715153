"""Where results go: tables, video and pictures."""

from .publishing import publisher
from .single import heatmap, people_file, video
from .zone_tables import zone_tables

__all__ = ["heatmap", "people_file", "publisher", "video", "zone_tables"]
