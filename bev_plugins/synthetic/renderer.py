"""Pictures of a crowd, from every camera of a rig."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Camera, Ground
from .crowd import Crowd
from .figures import figure
from .gait import Bodies, pose
from .optics import Optics, Sensor
from .painting import covered_feet, paint_people, paint_shadows
from .scenery import Scenery
from .seeds import stream


class Renderer:
    """Renders one site, chosen by `seed`. Frames can be rendered in any order, and from several threads.

    A person's looks depend on the seed and their id alone.
    """

    def __init__(self, cameras: Sequence[Camera], ground: Ground, seed: int) -> None:
        self.cameras, self.ground, self.seed = list(cameras), ground, seed
        scenery = Scenery(cameras, ground, seed)
        self._views = [_View(camera, scenery, stream(seed, "view", k)) for k, camera in enumerate(cameras)]

    def render(self, crowd: Crowd) -> list[np.ndarray]:
        """One (H, W, 3) uint8 RGB image per camera."""
        bodies, rng = self._pose(crowd), stream(self.seed, "noise", crowd.frame)
        return [view.render(bodies, rng) for view in self._views]

    def occluded_feet(self, crowd: Crowd) -> np.ndarray:
        """(V, N): whose standing point is out of each camera's picture, or behind someone nearer."""
        occluded = ~np.stack([camera.project_plane(crowd.positions)[1] for camera in self.cameras])
        if bodies := self._pose(crowd):
            occluded |= [covered_feet(view.optics.pinhole, bodies) for view in self._views]
        return occluded

    def statures(self, ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """(N,) metres from sole to crown, standing."""
        return np.array([figure(self.seed, int(person)).stature for person in ids])

    def _pose(self, crowd: Crowd) -> Bodies | None:
        figures = [figure(self.seed, person) for person in crowd.ids.tolist()]
        return pose(figures, crowd) if figures else None


class _View:
    """What stays the same in one camera: its optics, sensor and background."""

    def __init__(self, camera: Camera, scenery: Scenery, rng: np.random.Generator) -> None:
        self.optics, self.light = Optics(camera), scenery.light
        self.sensor = Sensor(camera.size, rng)
        self.background = cv2.convertScaleAbs(
            scenery.picture(self.optics.pinhole) * self.sensor.gains.astype(np.float32)
        )

    def render(self, bodies: Bodies | None, rng: np.random.Generator) -> np.ndarray:
        image = self.background.copy()
        if bodies is not None:
            paint_shadows(image, self.optics.pinhole, bodies, self.light)
            paint_people(image, self.optics.pinhole, bodies, self.light, self.sensor.gains)
        return self.sensor.add_noise(self.optics.distort(image), rng)
