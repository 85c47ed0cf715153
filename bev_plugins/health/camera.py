"""One camera's faults, from its own pictures."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..footage.thumbnails import exposure_fault, may_be_unlit, person_boxes, thumbnail
from ..geometry import Camera
from ..people import People
from .background import Background, Comparison
from .stillness import Stillness

LOOK_EVERY, COMPARE_EVERY = 0.19, 0.9  # seconds
LIT_FOR = 1.0  # seconds of usable pictures that end a blackout
LASTING = {"moved": 2.0, "other": 4.0}  # seconds for which a changed view must last
FEWEST_COMPARISONS = 3
EXPOSURES = {"black": "Its picture is blank.", "dark": "Its picture is too dark to find people in."}


class Fault(NamedTuple):
    """A `CameraEvent`'s word and sentence, and the second from which the pictures may have been wrong."""

    event: str
    detail: str
    since: float = -np.inf


class CameraHealth:
    """Without a fixed `camera`, it may show any view. `darkest` and the `trained` view are the locator's.

    Attributes:
        wrong_view: Its fault if it shows another view than the one that was calibrated.
        doubted: Whether the view differed at the latest comparison, which may yet pass.
        disagreement: Its fault if the other cameras contradict it.
        confirmed: Whether they have confirmed it in the view that its background shows.
        changed_since: The second from which its view has looked different, until they confirm it again.
    """

    def __init__(self, camera: Camera | None, darkest: float, trained: np.ndarray | None) -> None:
        self._darkest = darkest
        self.camera, self.stillness, self.background = camera, Stillness(), Background(trained)
        self.wrong_view: Fault | None = None
        self.disagreement: Fault | None = None
        self.confirmed = False
        self.changed_since: float | None = None
        self._exposure: Fault | None = None
        self._looked = self._compared = self._unlit = self._last_good = self._last_same = -np.inf
        self._faint = 0  # comparisons in a row that were not plainly the same
        self._streak, self._streak_start, self.doubted = 0, 0.0, False

    @property
    def fault(self) -> Fault | None:
        return self.picture_fault or self.disagreement or self.wrong_view

    @property
    def has_left_its_place(self) -> bool:
        """Whether it has moved from a view that is known to have been right, or shows another camera's."""
        was_right = self.confirmed or self.background.trained is not None
        view = self.wrong_view
        return view is not None and (self.background.is_swapped or (was_right and view.event == "moved"))

    @property
    def trusted(self) -> bool:
        return self.confirmed and self.changed_since is None

    @property
    def picture_fault(self) -> Fault | None:
        """What is wrong with the pictures, whatever view they show."""
        still = self.stillness
        return self._exposure or (Fault("frozen", still.reason, still.since) if still.reason else None)

    def look(self, image: np.ndarray, people: People, site: Iterable[CameraHealth]) -> bool:
        """Takes each picture, and says whether `stillness` has seen this one."""
        time = people.time
        due = abs(time - self._looked) >= LOOK_EVERY
        if not (due or may_be_unlit(image, self._darkest)):
            return False
        small = thumbnail(image)
        if word := exposure_fault(small, self._darkest, bool(self._exposure)):
            self._exposure, self._unlit = self._exposure or Fault(word, EXPOSURES[word]), time
        elif abs(time - self._unlit) >= LIT_FOR:
            self._exposure = None
        if word or not due:
            return False
        self._looked = time
        self.stillness.look(small, time)
        if self.camera and (abs(time - self._compared) >= COMPARE_EVERY or self.stillness.jolted):
            self._compared = time
            others = [each.background for each in site if each is not self]
            self._follow(
                self.background.look(small, person_boxes(self.camera, people.positions), others), time
            )
        return True

    def confirm(self) -> None:
        """The other cameras agree with what it shows now, so that is its view."""
        if self.wrong_view:
            self.background.start_again(keep_first=self.confirmed)
        self.wrong_view = self.disagreement = None
        self.confirmed, self.changed_since, self.doubted, self._streak = True, None, False, 0

    def _follow(self, found: Comparison, time: float) -> None:
        """Changes `wrong_view` once enough comparisons in a row have contradicted it."""
        self.doubted = not found.stayed
        self._faint += 1
        if found.view == "same":
            self._faint, self._last_same = 0, time
        if self._faint == FEWEST_COMPARISONS:
            self.changed_since = self._last_same
        if self.wrong_view:
            contradicts = found.view == "same" or (found.stayed and self.wrong_view.event != "moved")
        else:
            contradicts = self.doubted
        self._streak = self._streak + 1 if contradicts else 0
        if self._streak == 1:
            self._streak_start = time
        if not (self.doubted or self.wrong_view):
            self._last_good = np.nextafter(time, np.inf)
        if self._streak < FEWEST_COMPARISONS or time - self._streak_start < LASTING.get(found.view, 0):
            return
        self._streak, self.wrong_view = 0, None
        if found.view == "moved":
            detail = f"Its view has shifted by {found.shift:.0%}. Put it back, or calibrate it again."
            self.wrong_view = Fault("moved", detail, self._last_good)
        elif found.view == "other":
            detail = "It no longer shows the same view. It may be turned or covered, or have another source."
            self.wrong_view = Fault("mismatched", detail, self._last_good)

    def state(self, with_faults: bool) -> dict[str, np.ndarray]:
        background, still = self.background, self.stillness
        faults = (self.wrong_view, self.disagreement) if with_faults else (None, None)
        return {
            "calibration": np.array(self.camera.fingerprint if self.camera else ""),
            "backgrounds": np.stack([background.first, background.recent]).astype(np.float16),
            "looks": np.array(background.looks),
            "hidden": np.array(sorted(still.hidden), int).reshape(-1, 2),
            "fixtures": still.fixtures,
            "frozen": np.array(still.reason if with_faults else ""),
            "faults": np.array([(each or ("", ""))[:2] for each in faults]),
            "confirmed": np.array(self.confirmed),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> bool:
        """Says whether the state was this camera's. One that has been calibrated again starts afresh."""
        then, camera = state.get("calibration"), self.camera
        if then is not None and then.size > 1 and camera:  # older folders hold its matrices
            then = np.array(Camera("", (1, 1), then[:9], then[9:], camera.lens).fingerprint)
        if str(then) != (camera.fingerprint if camera else ""):
            return False
        background, still = self.background, self.stillness
        background.first, background.recent = state["backgrounds"].astype(np.float32)
        background.looks = int(state["looks"])
        still.hidden, still.fixtures = set(map(tuple, state["hidden"].tolist())), state["fixtures"]
        still.reason = str(state["frozen"])
        self.wrong_view, self.disagreement = (Fault(*f) if f[0] else None for f in state["faults"].tolist())
        self.confirmed = bool(state["confirmed"])
        return True
