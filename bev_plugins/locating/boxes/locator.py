"""A person detector as a locator: its boxes in each view, fused on the ground. It needs no training."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from ...footage import Instant
from ...geometry import USUAL_STATURE, Camera, Ground, outlines
from ...limits import MOST_CAMERAS
from ...people import People
from ..locator import UNSEEN, Checks, Fit, Locator, cameras_for
from .consistency import STATURES, Consistency, check_boxes, missed_people
from .corrections import Corrections
from .detectors import Detector
from .fusion import NOBODY, fuse
from .measures import sizes
from .store import BoxStore

RATE = 5.0  # instants a second that are enough to follow people on foot
WALLS = "walls of "  # with a camera's name, a key of the state
WANTED_SIZE = 120  # pixels, for people in the farthest fifth of the ground that a camera sees
AREAS = (576 * 720, 750 * 1333)  # DETR doubles people in smaller pictures, and was not trained on larger


class BoxLocator(Locator):
    """Scores run from 0.5 to 1, and those under `threshold` are dropped.

    Attributes:
        consistency: What the boxes of the latest stream say about the calibration.
    """

    def __init__(
        self, cameras: Sequence[Camera], ground: Ground, detector: Detector, threshold: float = 0.0
    ) -> None:
        super().__init__(cameras, ground)
        self.store, self.threshold, self.consistency = BoxStore(detector), threshold, Consistency(ground)
        self._corrections = Corrections()
        self._streamed: tuple[Instant | None, dict[str, np.ndarray]] = None, {}  # the latest, and its boxes
        self._earlier: tuple[np.ndarray, float] = NOBODY, -np.inf  # the latest people, and their second
        self._resumed: Mapping[str, np.ndarray] = {}  # the state with which the next stream begins

    def locate(self, instant: Instant) -> People:
        cameras, boxes = self._detect(instant)
        consistency = Consistency(self.ground)
        consistency.add_boxes(cameras, boxes)
        found = fuse(cameras, boxes, _stature(consistency), walls=consistency.walls)
        return found[found.scores >= self.threshold]

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """Learns the stature and the walls as it goes, and expects people near where they just were."""
        self.consistency = consistency = Consistency(self.ground)
        state, self._resumed, self._corrections = self._resumed, {}, Corrections()
        consistency.statures[:] = state.get("statures", consistency.statures)
        consistency.walls.marks = {
            k.removeprefix(WALLS): state[k].copy() for k in state if k.startswith(WALLS)
        }
        self._earlier = state.get("earlier", NOBODY), float(state.get("then", -np.inf))
        for instant in instants:
            cameras, boxes = self._detect(instant)
            self._streamed = instant, boxes
            people = UNSEEN
            if cameras:
                consistency.add_boxes(cameras, boxes)
                earlier, then = self._earlier
                interval = instant.time - then
                found = fuse(cameras, boxes, _stature(consistency), earlier, interval, consistency.walls)
                consistency.add_people(cameras, boxes, found)
                people = found[found.scores >= self.threshold]
                self._earlier = found.positions, instant.time
            yield instant, self.complete(people, instant)
            self._streamed = None, {}

    def state(self) -> dict[str, np.ndarray]:
        earlier, then = self._earlier
        state = {"statures": self.consistency.statures.copy(), "earlier": earlier, "then": np.array(then)}
        return state | {WALLS + name: marks.copy() for name, marks in self.consistency.walls.marks.items()}

    def carry_on(self, state: Mapping[str, np.ndarray], since: Iterable[Instant]) -> None:
        self._resumed = state
        for _ in self.stream(since):  # their boxes are stored
            pass
        self._resumed = self.state()

    def cross_check(self, instant: Instant, names: Sequence[str]) -> dict[str, Checks]:
        (cameras, boxes), walls = self._detect(instant), self.consistency.walls
        found = fuse(cameras, boxes, stature := _stature(self.consistency), walls=walls)
        checks = check_boxes(cameras, boxes, found, self.ground, walls)
        corrected = self._corrections.needed(cameras, names, boxes, stature)
        for name in names:
            missed = missed_people(cameras, found.views.index(name), found, self.ground, walls)
            places, confirmed, excused = checks[name]
            if name in corrected:
                places, excused = np.vstack([places, excused, corrected[name]]), NOBODY
                confirmed = np.zeros(len(places), bool)
            checks[name] = Checks(np.vstack([places, missed]), np.pad(confirmed, (0, len(missed))), excused)
        return {name: checks[name] for name in names}

    def fit(self, scores: np.ndarray, final: bool) -> Fit | None:
        return self.consistency.fit(final)

    def _detect(self, instant: Instant) -> tuple[list[Camera], dict[str, np.ndarray]]:
        """The cameras that have a picture, and their boxes. Those of the instant in hand are known."""
        cameras = [camera for camera in cameras_for(instant, self.cameras) if camera.name in instant.images]
        (streamed, known), boxes = self._streamed, {}
        for camera in cameras:
            image, origin = instant.images[camera.name], instant.origins.get(camera.name)
            if streamed and streamed.frame == instant.frame and streamed.images.get(camera.name) is image:
                boxes[camera.name] = known[camera.name]
            else:
                boxes[camera.name] = self.store.boxes(image, detection_size(camera, self.ground), origin)
        return cameras, boxes


def _stature(consistency: Consistency) -> float:
    return float(np.clip(consistency.stature, *STATURES))


@lru_cache(maxsize=MOST_CAMERAS)
def detection_size(camera: Camera, ground: Ground) -> tuple[int, int]:
    """The (H, W) at which the camera's pictures are shown to the detector."""
    places = ground.spots()
    places = places[camera.project_plane(places)[1]]
    seen = sizes(outlines(camera, np.insert(places, 2, USUAL_STATURE, 1)))
    scale = WANTED_SIZE / max(np.percentile(seen, 20), 1) if len(seen) else 1
    scale = np.clip(scale, *np.sqrt(np.divide(AREAS, np.prod(camera.size))))
    return round(camera.size[0] * scale), round(camera.size[1] * scale)
