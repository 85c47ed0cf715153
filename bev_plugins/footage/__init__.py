"""Videos, folders of images and streams on one clock. Needs no calibration, and no torch."""

from .addresses import Address
from .events import CameraEvent, log_event
from .instant import Instant, Origin
from .opening import Source, open_footage
from .playback import Footage

__all__ = ["Address", "CameraEvent", "Footage", "Instant", "Origin", "Source", "log_event", "open_footage"]
