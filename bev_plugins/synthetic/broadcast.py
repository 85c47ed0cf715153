"""A passage of football as television's main camera shows it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from ..geometry import Camera
from ..geometry.pitch import HALF_WIDTH
from .crowd import Crowd
from .figures import STRIPE_EDGES, Kit, athlete, ball, pick_colour
from .football import PEOPLE, STEP, Passage, simulate_play
from .gait import pose_runners
from .optics import Sensor
from .painting import paint_people, paint_shadows
from .scenery import daylight
from .seeds import stream
from .stadium import Stadium

HEIGHTS, SETBACKS, OFF_CENTRE = (12, 25), (20, 45), 6  # metres, of the camera
SPANS = (34, 46)  # metres across the picture, where the camera aims
SMOOTHING = 0.9  # seconds
LEAD = 1.0  # seconds of play before the clip
SHIRTS = "f2f0ea f2f0ea 22242a 1c2c5c 2458c0 8fc0e8 d42a28 d42a28 7a2034 f0d028 ee7420 1f8a48 70409a f070a8"
NEUTRAL_SHORTS = "f2f0ea 22242a 1c2c5c"
KIT_CONTRAST = 100  # the least distance between two shirts' RGB
KITS = [0] * 10 + [1] * 10 + [2, 3, 4]  # by row of a passage


@dataclass(frozen=True)
class Shot:
    """One frame's camera, all the people whether in view or not, and the (3,) underside of the ball."""

    camera: Camera
    crowd: Crowd
    ball: np.ndarray


class Broadcast:
    """One clip of (H, W) pictures, chosen by `seed`. Its `shots` can be rendered in any order."""

    def __init__(self, seed: int, frames: int, size: tuple[int, int], fps: float) -> None:
        self.seed = seed
        times = LEAD + np.arange(frames) / fps
        passage = simulate_play(LEAD + frames / fps + 6 * SMOOTHING, stream(seed, "play"))
        steps = STEP * np.arange(len(passage.ball))
        paths = CubicSpline(steps, passage.positions)
        distances = CubicSpline(steps, np.linalg.norm(paths(steps, 1), axis=-1)).antiderivative()
        balls = np.column_stack([np.interp(times, steps, axis) for axis in passage.ball.T])
        cameras = _follow_play(passage, times, size, stream(seed, "camera"))
        self.shots = [
            Shot(camera, Crowd(frame, time, np.arange(PEOPLE), paths(time), paths(time, 1)), balls[frame])
            for frame, (time, camera) in enumerate(zip(times.tolist(), cameras, strict=True))
        ]
        self._distances = distances(times)

        rng = stream(seed, "looks")
        kits = _kits(rng)
        self.figures = [athlete(rng, kits[kit]) for kit in KITS]
        self._light = daylight(rng, elevations=(0.45, 1.2), shadows=(0.08, 0.5))
        self._sensor = Sensor(size, rng.spawn(1)[0])
        self._gains = self._sensor.gains * rng.uniform(0.8, 1.1)
        self._stadium = Stadium(rng, self._gains)

    def render(self, shot: Shot) -> np.ndarray:
        """(H, W, 3) uint8 RGB."""
        crowd, camera = shot.crowd, shot.camera
        with_ball = replace(
            crowd,
            ids=np.arange(PEOPLE + 1),
            positions=np.vstack([crowd.positions, shot.ball[:2]]),
            velocities=np.vstack([crowd.velocities, [0, 0]]),
        )
        distances = np.append(self._distances[crowd.frame], 0)
        bodies = pose_runners([*self.figures, ball(shot.ball[2])], with_ball, distances)
        image = self._stadium.picture(camera)
        paint_shadows(image, camera, bodies, self._light)
        paint_people(image, camera, bodies, self._light, self._gains)
        return self._sensor.add_noise(image, stream(self.seed, "noise", crowd.frame))


def _follow_play(
    passage: Passage, times: np.ndarray, size: tuple[int, int], rng: np.random.Generator
) -> list[Camera]:
    """The camera at each of `times`. It aims between the ball and the players around it."""
    centre = np.array(
        [rng.uniform(-OFF_CENTRE, OFF_CENTRE), HALF_WIDTH + rng.uniform(*SETBACKS), rng.uniform(*HEIGHTS)]
    )
    steps, spot = STEP * np.arange(len(passage.ball)), passage.ball[:, None, :2]
    weights = np.exp(-np.linalg.norm(passage.positions - spot, axis=-1, keepdims=True) / 20)
    action = 0.55 * spot[:, 0] + 0.45 * (weights * passage.positions).sum(1) / weights.sum(1)
    action[:, 1] *= np.interp(abs(spot[:, 0, 0]), (35, 50), (1, 0.3))  # at a corner it shows the goal mouth
    breathing = 1 + 0.1 * np.sin(steps * rng.uniform(0.2, 0.5) + rng.uniform(0, 2 * np.pi))
    # It closes in on the goals, and pulls back from the near touchline.
    spans = rng.uniform(*SPANS) * breathing * (1 - 0.003 * abs(action[:, 0]) + 0.002 * action[:, 1])
    controls = np.column_stack([np.clip(action, (-44, -26), (44, 24)), spans])
    controls = CubicSpline(steps, gaussian_filter1d(controls, SMOOTHING / STEP, axis=0, mode="nearest"))(
        times
    )
    cameras, mirror = [], np.array([1, -1, 1, 1])  # the pitch's world is left-handed
    for x, y, span in controls:
        target = np.array([x, y, 0.9])
        field_of_view = 2 * np.arctan(span / 2 / np.linalg.norm(target - centre))
        camera = Camera.looking_at("main", size, centre * mirror[:3], target * mirror[:3], field_of_view)
        cameras.append(replace(camera, world2cam=camera.world2cam * mirror))
    return cameras


def _kits(rng: np.random.Generator) -> list[Kit]:
    """Five that can be told apart: two teams', two goalkeepers' and the referee's."""
    kits: list[Kit] = []
    while len(kits) < 5:
        shirt, trim, neutral = (pick_colour(rng, palette) for palette in (SHIRTS, SHIRTS, NEUTRAL_SHORTS))
        if all(np.linalg.norm(shirt - kit.shirt) > KIT_CONTRAST for kit in kits):
            style = rng.choice(list(STRIPE_EDGES)) if len(kits) < 2 and rng.random() < 0.3 else "plain"
            shorts, socks = rng.choice([shirt, neutral], 2)
            kits.append(Kit(shirt, trim, shorts, socks, style))
    return kits
