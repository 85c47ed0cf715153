"""Changes in a camera's state."""

import logging
from typing import NamedTuple


class CameraEvent(NamedTuple):
    """At `time` seconds, the camera became what `event` says in one word, such as "lost" or "recovered".

    `camera` is blank for the site as a whole. `detail` is a sentence for the log.
    """

    time: float
    camera: str
    event: str
    detail: str = ""


def log_event(event: CameraEvent) -> CameraEvent:
    """Writes it to the log and returns it. Good news is a warning too, so it shows wherever the bad did."""
    who = f"Camera '{event.camera}'" if event.camera else "Site"
    logging.getLogger("bev_plugins").warning(
        f"{who} at {event.time:.1f} s: {event.event}. {event.detail}".rstrip()
    )
    return event
