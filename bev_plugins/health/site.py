"""The health of all the cameras through one run: which to leave out, and what to report."""

from collections.abc import Mapping

import numpy as np

from ..footage import CameraEvent, Instant
from ..locating import Locator
from ..people import People
from .camera import CameraHealth
from .stillness import MOVING
from .thumbnails import person_boxes, shares


class SiteHealth:
    """For each instant: `look`, locate the people without the cameras that are `left_out`, and `judge`."""

    def __init__(self, locator: Locator) -> None:
        self.locator, self.left_out = locator, frozenset[str]()
        self.cameras = {
            camera.name: CameraHealth(camera if locator.fixed_cameras else None) for camera in locator.cameras
        }
        self._looked: list[str] = []
        self._reported: dict[str, str] = {}  # the latest fault's word by camera, and for the site under ""

    def look(self, instant: Instant) -> None:
        self._looked = [
            name
            for name, camera in self.cameras.items()
            if name in instant.images and camera.look(instant.images[name], instant.time)
        ]
        self._update()

    def judge(self, instant: Instant, people: People) -> None:
        boxes = {
            camera.name: person_boxes(camera, people.positions)
            for camera in people.cameras
            if camera.name in self._looked
        }
        walking = {
            name: shares(motion, own) > MOVING
            for name, own in boxes.items()
            if name not in self.left_out and (motion := self.cameras[name].stillness.motion) is not None
        }
        for name, own in boxes.items():
            others = [np.zeros(len(people), bool), *(each for key, each in walking.items() if key != name)]
            self.cameras[name].stillness.judge(instant.time, people.positions, own, np.any(others, 0))
        self._update()

    def events(self, instant: Instant, seen: bool) -> list[CameraEvent]:
        """What has changed since the last call."""
        events = []
        for each in instant.events:
            if each.event == "recovered":  # its stream is back, so any fault that remains needs saying again
                self._reported.pop(each.camera, None)
        for name in sorted(self.cameras.keys() & instant.images):
            fault = self.cameras[name].fault
            if (word := fault.event if fault else "") != self._reported.get(name, ""):
                self._reported[name] = word
                detail = f"{fault.detail} It is left out." if fault else "It is in use again."
                events.append(CameraEvent(instant.time, name, word or "recovered", detail))
        if (word := "" if seen else "unseen") != self._reported.get("", ""):
            self._reported[""] = word
            detail = "A camera can see again." if seen else "No camera has a usable picture."
            events.append(CameraEvent(instant.time, "", word or "seen", detail))
        return events

    def state(self) -> dict[str, np.ndarray]:
        state = {"reported": np.array(list(self._reported.items()), str).reshape(-1, 2)}
        for name, camera in self.cameras.items():
            state |= {f"{name}:{key}": value for key, value in camera.state().items()}
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._reported = dict(state.get("reported", np.empty(0)).tolist())
        for name, camera in self.cameras.items():
            keys = {key: key.rpartition(":") for key in state}
            camera.restore({part: state[key] for key, (owner, _, part) in keys.items() if owner == name})
        self._update()

    def _update(self) -> None:
        self.left_out = frozenset(name for name, camera in self.cameras.items() if camera.fault)
