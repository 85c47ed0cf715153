"""Videos, folders of images and streams on one clock. Needs no calibration, and no torch."""

from .addresses import Address
from .events import CameraEvent
from .opening import Source, open_footage
from .playback import Footage, Instant, Origin

__all__ = ["Address", "CameraEvent", "Footage", "Instant", "Origin", "Source", "open_footage"]
