"""A person detector as a locator: its boxes in each view, fused on the ground. It needs no training."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from ...footage import Instant
from ...geometry import USUAL_STATURE, Camera, Ground, outlines
from ...limits import MOST_CAMERAS
from ...people import People
from ..locator import UNSEEN, Locator, cameras_for
from .consistency import STATURES, Consistency
from .detectors import Detector
from .fusion import fuse
from .measures import sizes
from .store import BoxStore

RATE = 5.0  # instants a second that are enough to follow people on foot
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

    def locate(self, instant: Instant) -> People:
        return self._locate(instant, Consistency(self.ground))

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """Learns people's stature as it goes, and stops once the boxes contradict the calibration."""
        self.consistency = consistency = Consistency(self.ground)
        for instant in instants:
            people = self._locate(instant, consistency) if instant.images else UNSEEN
            yield instant, self.complete(people, instant)
            if consistency.can_judge and not consistency.is_checked:
                consistency.check()
        if not consistency.is_checked:
            consistency.check()

    def _locate(self, instant: Instant, consistency: Consistency) -> People:
        cameras = [camera for camera in cameras_for(instant, self.cameras) if camera.name in instant.images]
        boxes = {
            camera.name: self.store.boxes(
                instant.images[camera.name], input_size(camera, self.ground), instant.origins.get(camera.name)
            )
            for camera in cameras
        }
        consistency.add_boxes(cameras, boxes)
        people = fuse(cameras, boxes, float(np.clip(consistency.stature, *STATURES)))
        consistency.add_people(cameras, boxes, people)
        return people[people.scores >= self.threshold]


@lru_cache(maxsize=MOST_CAMERAS)
def input_size(camera: Camera, ground: Ground) -> tuple[int, int]:
    """The (H, W) at which the camera's pictures are shown to the detector."""
    places = ground.spots()
    places = places[camera.project_plane(places)[1]]
    seen = sizes(outlines(camera, np.insert(places, 2, USUAL_STATURE, 1)))
    scale = WANTED_SIZE / max(np.percentile(seen, 20), 1) if len(seen) else 1
    scale = np.clip(scale, *np.sqrt(np.divide(AREAS, np.prod(camera.size))))
    return round(camera.size[0] * scale), round(camera.size[1] * scale)
