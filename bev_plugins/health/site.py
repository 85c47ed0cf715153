"""The health of all the cameras through one run: which to leave out, and what to report."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from ..footage import CameraEvent, Instant
from ..footage.thumbnails import person_boxes, shares
from ..locating import Locator
from ..people import People
from .camera import CameraHealth, Fault
from .cross_checks import CrossChecks
from .fit import SiteFit
from .stillness import MOVING


class SiteHealth:
    """For each instant: `look`, locate the people without the cameras that are `left_out`, and `judge`."""

    def __init__(self, locator: Locator) -> None:
        self.locator, self.left_out = locator, frozenset[str]()
        self.cameras = {
            camera.name: CameraHealth(
                camera if locator.fixed_cameras else None, locator.darkest, locator.background(camera)
            )
            for camera in locator.cameras
        }
        self._cross_checks, self._fit = CrossChecks(locator, self.cameras), SiteFit(locator)
        self._latest: Instant | None = None
        self._looked: list[str] = []
        self._reported: dict[str, str] = {}  # by camera, the latest fault's word
        self._site_faults: set[str] = set()  # as reported

    @property
    def faults(self) -> dict[str, Fault]:
        return {name: fault for name, camera in self.cameras.items() if (fault := camera.fault)}

    @property
    def misfit(self) -> str:
        return self._fit.misfit

    @property
    def in_doubt(self) -> bool:
        """Whether a camera that is in use may turn out to have been wrong by now."""
        assert self._latest
        used = [
            self.cameras[name] for name in self._latest.images.keys() & self.cameras.keys() - self.left_out
        ]
        suspect = any(camera.doubted or camera.stillness.doubted for camera in used)
        return suspect or self._cross_checks.in_doubt(self._latest.time)

    def look(self, instant: Instant, people: People) -> None:
        """`people` are those found so far, which are no part of a background."""
        self._latest = instant
        for name in instant.cameras.keys() & self.cameras.keys():  # it joined late, and had a stand-in
            if (health := self.cameras[name]).camera not in (None, joined := instant.cameras[name]):
                health.camera, health.background.trained = joined, self.locator.background(joined)
        self._looked = [
            name
            for name, camera in self.cameras.items()
            if name in instant.images and camera.look(instant.images[name], people, self.cameras.values())
        ]
        self._update()

    def judge(self, instant: Instant, people: People) -> None:
        """Raises `InputError` where the results are nonsense, unless the site has worked before."""
        if not self._looked:
            return
        walkers = people[self._judge_stillness(people)]
        self._cross_checks.update(instant, self._looked, len(people) > 0)
        self._update()
        if (fell := self._fit.update(walkers)) is not None:
            self._cross_checks.reopen(fell)

    def conclude(self) -> None:
        """Judges footage that was too short for a verdict."""
        assert self._latest
        self._fit.finish()
        self._cross_checks.decide(self._latest.time, final=True)
        self._update()

    def finish(self) -> list[CameraEvent]:
        """The same for footage whose end was not foreseen. Its events come too late for any instant."""
        if self._latest is None or self._latest.is_last:
            return []
        self.conclude()
        seen = "unseen" not in self._site_faults
        return self.events(replace(self._latest, events=()), self.faults, self.misfit, seen)

    def events(
        self, instant: Instant, faults: Mapping[str, Fault], misfit: str, seen: bool
    ) -> list[CameraEvent]:
        """What has changed since the last call."""
        events = []
        for each in instant.events:
            if each.event == "recovered":  # its stream is back, so any fault that remains needs saying again
                self._reported.pop(each.camera, None)
        for name in sorted(self.cameras.keys() & instant.images):
            fault = faults.get(name)
            if (word := fault.event if fault else "") != self._reported.get(name, ""):
                self._reported[name] = word
                is_late = fault and not instant.origins and -np.inf < fault.since < instant.time
                began = f" That may have begun at {fault.since:.1f} s." if fault and is_late else ""
                detail = f"{fault.detail}{began} It is left out." if fault else "It is in use again."
                events.append(CameraEvent(instant.time, name, word or "recovered", detail))
        for word, detail, ending in (
            (
                "unseen",
                "" if seen else "No camera has a usable picture.",
                ("seen", "A camera can see again."),
            ),
            ("misfit", misfit, ("recovered", "The people found are plausible again.")),
        ):
            if bool(detail) != (word in self._site_faults):
                self._site_faults ^= {word}
                events.append(CameraEvent(instant.time, "", *((word, detail) if detail else ending)))
        return events

    def state(self, faulty: Container[str]) -> dict[str, np.ndarray]:
        state = {
            "reported": np.array(list(self._reported.items()), str).reshape(-1, 2),
            "site_faults": np.array(sorted(self._site_faults), str),
            "misfit": np.array(self._fit.misfit),
            "has_fitted": np.array(self._fit.has_fitted),
        }
        for name, camera in self.cameras.items():
            state |= {f"{name}:{key}": value for key, value in camera.state(name in faulty).items()}
        return state

    def restore(self, state: Mapping[str, np.ndarray], same_model: bool) -> None:
        if "has_fitted" not in state:
            return
        self._reported, self._site_faults = dict(state["reported"].tolist()), {*state["site_faults"].tolist()}
        self._fit.misfit, self._fit.has_fitted = (
            str(state["misfit"]),
            same_model and bool(state["has_fitted"]),
        )
        keys = {key: key.rpartition(":") for key in state}
        for name, camera in self.cameras.items():
            own = {part: state[key] for key, (owner, _, part) in keys.items() if owner == name}
            if not camera.restore(own):
                self._fit.has_fitted = False  # a new calibration has yet to prove itself
        self._cross_checks.reopen(-np.inf)
        self._update()

    def _judge_stillness(self, people: People) -> np.ndarray:
        """Tells each camera whom the others see moving, and returns (N,) whom any does."""
        boxes = {c.name: person_boxes(c, people.positions) for c in people.cameras if c.name in self._looked}
        moving = {
            name: shares(motion, own) > MOVING
            for name, own in boxes.items()
            if name not in self.left_out and (motion := self.cameras[name].stillness.motion) is not None
        }
        witnesses = sum(moving.values(), np.zeros(len(people), int))
        live = {name: own.any(1) for name, own in boxes.items() if not self.cameras[name].stillness.is_quiet}
        viewers = sum(live.values(), np.zeros(len(people), int))
        for name, own in boxes.items():
            walking, shared = witnesses > moving.get(name, 0), viewers > live.get(name, 0)
            self.cameras[name].stillness.judge(people, own, walking, shared)
        return witnesses > 0

    def _update(self) -> None:
        left_out = frozenset(self.faults)
        if left_out != self.left_out:
            self.left_out = left_out
            self._fit.restart()
