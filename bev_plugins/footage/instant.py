"""What footage is made of."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ..geometry import Camera
from ..limits import LONGEST_UNSEEN
from .clock import durations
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


class Durations:
    """The `duration` of instants that come one at a time. The first stands for `step` seconds."""

    def __init__(self, step: float) -> None:
        self._step, self._intervals = step, deque[float](maxlen=7)
        self._latest: float | None = None
        self._was_seen = True

    def add(self, time: float, seen: bool = True) -> float:
        """An unseen stretch is no time spent, so the instant after it repeats the last interval."""
        was_seen, self._was_seen = self._was_seen, seen
        if not seen:
            return 0.0
        if self._latest is not None:
            self._intervals.append(time - self._latest if was_seen else (self._intervals or [self._step])[-1])
        self._latest = time
        return float(durations(np.cumsum([0, *self._intervals]), self._step, LONGEST_UNSEEN)[-1])
