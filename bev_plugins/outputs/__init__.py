"""Where results go: tables, video and pictures."""

from .prediction import heatmap, people_file, video, write_prediction
from .publishing import publisher
from .zone_tables import zone_tables

__all__ = ["heatmap", "people_file", "publisher", "video", "write_prediction", "zone_tables"]
