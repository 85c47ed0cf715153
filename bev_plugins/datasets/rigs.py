"""The public datasets' cameras and ground, for work that needs none of their images."""

import json
from pathlib import Path

from ..files import read_text
from ..geometry import Camera, Ground


def known_rig(reader_type: str) -> tuple[list[Camera], Ground] | None:
    """By the reader's registered name."""
    site = json.loads(read_text(Path(__file__).with_name("rigs.json"))).get(reader_type)
    return site and ([Camera.from_dict(camera) for camera in site["cameras"]], Ground(**site["ground"]))
