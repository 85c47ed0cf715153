"""What footage is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ..geometry import Camera
from .events import CameraEvent


class Origin(NamedTuple):
    """Which picture of which recording, whatever the scene, its rate and its offsets."""

    recording: str  # its fingerprint
    time: float  # seconds on its own clock


@dataclass(frozen=True, eq=False)
class Instant:
    """What the cameras show at `time` seconds.

    Attributes:
        images: (H, W, 3) uint8 RGB, for each camera that has a picture. With none, it is unseen.
        duration: The seconds of footage that it stands for: those since the instant before, pauses apart.
        origins: For each picture that is from a recording.
        events: What has happened to the cameras since the instant before.
        clock: The wall-clock time, where it is known.
        repeated: The cameras that have taken no new picture since the instant before, and show the same one.
        cameras: The calibrations of live cameras that joined late. They replace the scene's stand-ins.
        is_last: Whether a recording is known to give no more.
    """

    frame: int
    time: float
    images: Mapping[str, np.ndarray] = field(repr=False)
    duration: float = 0.0
    origins: Mapping[str, Origin] = field(default_factory=dict, repr=False)
    events: tuple[CameraEvent, ...] = ()
    clock: datetime | None = None
    repeated: frozenset[str] = frozenset()
    cameras: Mapping[str, Camera] = field(default_factory=dict, repr=False)
    is_last: bool = False
