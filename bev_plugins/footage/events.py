"""Changes in a camera's state."""

from typing import NamedTuple


class CameraEvent(NamedTuple):
    """At `time` seconds, the camera became what `event` says in one word, such as "lost" or "recovered".

    `camera` is blank for the site as a whole. `detail` is a sentence for the log.
    """

    time: float
    camera: str
    event: str
    detail: str = ""
