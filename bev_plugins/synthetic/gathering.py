"""A crowd for one still photo, placed where a pitched camera sees it."""

import numpy as np

from ..geometry import Camera, bev_window
from .crowd import Crowd
from .plane import to_xy

FEWEST, MOST = 5, 80
DENSEST = 0.6  # people per square metre of the BEV window
SPACING = 0.55  # metres between any two people
PARTY_SIZES = {1: 0.42, 2: 0.26, 3: 0.14, 4: 0.08, 5: 0.05, 7: 0.03, 10: 0.02}  # and their shares
FARTHEST = 1.35  # window depths from its near edge
KNEE, HEAD = 0.5, 1.5  # heights that must be in the picture, in metres


def gather(camera: Camera, frame: int, rng: np.random.Generator) -> Crowd:
    """5 to 80 people, alone or in parties, or as many as fit. No other frame has their ids.

    Most are inside the camera's BEV window. A few are beyond it, or have their feet below the picture.
    """
    window = bev_window(camera)
    room = int(np.clip(DENSEST * np.prod(window.high - window.low), FEWEST, MOST))
    wanted = rng.integers(FEWEST, room + 1)
    positions, velocities = np.empty((0, 2)), np.empty((0, 2))
    for _ in range(40 * wanted):
        offsets, paces = _party(rng)
        members = _somewhere(camera, rng) + offsets
        seen = _in_picture(camera, members)
        for position, velocity in zip(members[seen], paces[seen], strict=True):
            if len(positions) < wanted and (np.hypot(*(positions - position).T) >= SPACING).all():
                positions, velocities = np.vstack([positions, position]), np.vstack([velocities, velocity])
        if len(positions) == wanted:
            break
    return Crowd(frame, rng.uniform(0, 100), frame * MOST + np.arange(len(positions)), positions, velocities)


def _party(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) metres from its centre and (N, 2) velocities, of people who walk, talk or queue together."""
    size = rng.choice(list(PARTY_SIZES), p=list(PARTY_SIZES.values()))
    ranks, gap, kind = np.arange(size), rng.uniform(0.65, 0.95), rng.random()
    if kind < 0.6:  # up to three abreast
        offsets, paces = gap * (1.3 * (ranks // 3) + 1j * (ranks % 3)), np.full(size, rng.uniform(0.8, 1.5))
    elif kind < 0.85:  # in a ring; a slight drift turns them inwards
        outward = np.exp(2j * np.pi * ranks / size)
        offsets, paces = outward * gap / (2 * np.sin(np.pi / max(size, 2))), -0.15 * outward
    else:
        offsets, paces = gap * ranks, np.full(size, 0.15)
    offsets = offsets - offsets.mean() + rng.normal(0, 0.07, (size, 2)) @ [1, 1j]
    turned = np.stack([offsets, paces]) * np.exp(2j * np.pi * rng.random())
    points = to_xy(turned)
    return points[0], points[1]


def _somewhere(camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """(2,) metres."""
    window, zone = bev_window(camera), rng.random()
    near, far = window.x
    if zone < 0.04:
        x = near * (1 - rng.random() * HEAD / camera.centre[2])
    else:
        x = near + (far - near) * (rng.uniform(1, FARTHEST) if zone < 0.12 else rng.beta(1, 1.15))
    half_view = camera.depth(np.array([x, 0, 0])) * camera.cam2img[0, 2] / camera.cam2img[0, 0]
    return np.array([x, rng.uniform(-1, 1) * min(half_view, window.y[1])])


def _in_picture(camera: Camera, positions: np.ndarray) -> np.ndarray:
    """(N,) who shows from feet to knees, or shows their head above the picture's bottom edge."""
    feet, feet_seen = camera.project_plane(positions)
    knees_seen, head_seen = (camera.project_plane(positions, height)[1] for height in (KNEE, HEAD))
    return (feet_seen & knees_seen) | (head_seen & (feet[:, 1] >= camera.size[0] - 0.5))
