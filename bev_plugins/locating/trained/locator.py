"""A trained model as a locator."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ...footage import Instant
from ...geometry import Camera, Ground, bev_window
from ...people import People
from ..locator import UNSEEN, Checks, Fit, Locator, cameras_for
from .plausibility import fit_of_scores, leave_each_out
from .predictor import Predictor


class TrainedLocator(Locator):
    """Without a `ground` it watches the model's own, or the window in front of a camera that it predicts."""

    def __init__(self, model: Predictor, cameras: Sequence[Camera], ground: Ground | None) -> None:
        super().__init__(cameras, ground or model.ground)
        self.model, detector = model, model.detector
        self._follows_pose = not ground and detector.predicts_camera and detector.pose_net.predicts_pose
        self.fixed_cameras, self.darkest = not detector.predicts_camera, model.scenery.darkest
        self.arranged = model.arrange(self.cameras)  # may add cameras that never have a picture

    def locate(self, instant: Instant) -> People:
        return self._predict(self._prepare(instant))

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """A thread prepares a recording's next instant meanwhile. A live picture would only grow stale."""
        prepared = ((instant, self._prepare(instant) if instant.images else None) for instant in instants)
        with ThreadPoolExecutor(1) as reader:
            current = next(prepared, None)
            while current:
                instant, batch = current
                coming = reader.submit(next, prepared, None) if instant.origins else None
                yield instant, self.complete(self._predict(batch) if batch else UNSEEN, instant)
                current = coming.result() if coming else next(prepared, None)

    def background(self, camera: Camera) -> np.ndarray | None:
        return self.model.scenery.backgrounds.get(camera.fingerprint)

    def cross_check(self, instant: Instant, names: Sequence[str]) -> dict[str, Checks]:
        return leave_each_out(self, instant, names, self.model.threshold)

    def fit(self, scores: np.ndarray, final: bool) -> Fit | None:
        return fit_of_scores(self, self.model, scores)

    def _prepare(self, instant: Instant) -> dict[str, Any]:
        images = [instant.images.get(camera.name) for camera in self.arranged]
        cameras = cameras_for(instant, self.arranged)
        return self.model.prepare(images, cameras, self.ground, instant.frame, instant.time)

    def _predict(self, batch: dict[str, Any]) -> People:
        sample = self.model.predict(batch)
        cameras = (sample.pred_camera,) if "pred_camera" in sample else ()
        ground = bev_window(sample.pred_camera) if self._follows_pose else None
        return People(
            sample.pred_instances.positions, sample.pred_instances.scores, cameras=cameras, ground=ground
        )
