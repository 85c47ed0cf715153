"""Pictures of a crowd, from every camera of a rig."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Camera, Ground
from .crowd import Crowd
from .figures import figure
from .gait import Bodies, pose
from .optics import Optics
from .painting import covered_feet, paint_people, paint_shadows
from .scenery import Scenery
from .seeds import stream

NOISE_LEVELS = 5
NOISE_SHIFTS = 4096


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
        return [view.render(bodies, int(rng.integers(NOISE_SHIFTS))) for view in self._views]

    def hidden_feet(self, crowd: Crowd) -> np.ndarray:
        """(V, N): whose standing point is out of each camera's picture, or behind someone nearer."""
        hidden = ~np.stack([camera.project_plane(crowd.positions)[1] for camera in self.cameras])
        if bodies := self._pose(crowd):
            hidden |= [covered_feet(view.optics.pinhole, bodies) for view in self._views]
        return hidden

    def statures(self, ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """(N,) metres from sole to crown, standing."""
        return np.array([figure(self.seed, int(person)).stature for person in ids])

    def _pose(self, crowd: Crowd) -> Bodies | None:
        figures = [figure(self.seed, person) for person in crowd.ids.tolist()]
        return pose(figures, crowd) if figures else None


class _View:
    """What stays the same in one camera: its background, exposure, tint and stock of sensor noise."""

    def __init__(self, camera: Camera, scenery: Scenery, rng: np.random.Generator) -> None:
        self.optics, self.light = Optics(camera), scenery.light
        self.gains = rng.uniform(0.92, 1.08) * rng.uniform(0.97, 1.03, 3)
        self.background = cv2.convertScaleAbs(
            scenery.picture(self.optics.pinhole) * self.gains.astype(np.float32)
        )
        self.noise = rng.integers(NOISE_LEVELS, size=3 * np.prod(camera.size) + NOISE_SHIFTS, dtype=np.uint8)

    def render(self, bodies: Bodies | None, noise_shift: int) -> np.ndarray:
        image = self.background.copy()
        if bodies is not None:
            paint_shadows(image, self.optics.pinhole, bodies, self.light)
            paint_people(image, self.optics.pinhole, bodies, self.light, self.gains)
        image = self.optics.distort(image)
        return cv2.add(image, self.noise[noise_shift:][: image.size].reshape(image.shape), image)
