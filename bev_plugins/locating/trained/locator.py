"""A trained model as a locator."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ...footage import Instant
from ...geometry import Camera, Ground, bev_window, coverage
from ...people import People
from ..locator import UNSEEN, Checks, Fit, Locator, cameras_for, without
from .predictor import Predictor

CONFIDENT = 0.5  # the score from which a person tests a camera
KEPT = 0.8  # the share of their score that a person keeps if a camera confirms them
SAME_PERSON = 0.4  # metres
LOWEST = 0.3  # scores under this are ignored, whatever the threshold
MARGIN, ENOUGH = 0.25, 0.6  # a fitting model's mean score is this far from its threshold towards 1, or this
SAME_CAMERA = 0.3  # by which no entry of `world2cam` differs


class TrainedLocator(Locator):
    """Without a `ground` it watches the model's own, or the window in front of a camera that it predicts."""

    def __init__(self, model: Predictor, cameras: Sequence[Camera], ground: Ground | None) -> None:
        super().__init__(cameras, ground or model.ground)
        self.model, detector = model, model.detector
        self._follows_pose = not ground and detector.predicts_camera and detector.pose_net.predicts_pose
        self.fixed_cameras = not detector.predicts_camera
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

    def cross_check(self, instant: Instant, names: Sequence[str]) -> dict[str, Checks]:
        """Locates with and without each camera. One that is wrong lowers the scores of the others' people."""
        cameras = [camera for camera in self.cameras if camera.name in instant.images]
        least, everyone, checks = max(CONFIDENT, self.model.threshold / KEPT), self(instant), {}
        for camera in (each for each in cameras if each.name in names):
            others = self(without(instant, {camera.name}))
            others = others[others.scores > least]
            near = np.linalg.norm(others.positions[:, None] - everyone.positions, axis=-1) < SAME_PERSON
            kept = (near * everyone.scores).max(1, initial=0) > KEPT * others.scores
            gained = everyone.positions[(everyone.scores > least) & ~near.any(0)]
            places, confirmed = np.vstack([others.positions, gained]), np.append(kept, [True] * len(gained))
            shared = camera.project_plane(places)[1] & (coverage(cameras, places) > 1)
            checks[camera.name] = Checks(places[shared], confirmed[shared].astype(bool))
        return checks

    def fit(self, scores: np.ndarray, final: bool) -> Fit | None:
        """Low scores are hopeless if the model was trained with none of these cameras."""
        floor = max(self.model.threshold, LOWEST)
        if not len(scores := scores[scores >= floor]):
            return None
        if scores.mean() >= min(floor + MARGIN * (1 - floor), ENOUGH):
            return Fit()
        low = f"{self.model.name} gives the people that it finds a mean score of only {scores.mean():.2f}."
        pairs = ((own, given) for own in self.model.cameras for given in self.cameras)
        at_home = any(np.allclose(a.world2cam, b.world2cam, 0, SAME_CAMERA) for a, b in pairs)
        if at_home or not (self.fixed_cameras and self.model.fixed_cameras):
            return Fit(f"{low} Check the cameras' sources and the light, or train on footage like this.")
        return Fit(f"{low} It was trained with other cameras. Train a model here, or use 'detector'.", True)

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
