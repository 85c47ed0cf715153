"""Cameras placed around an area."""

import numpy as np

from ..geometry import Camera, Ground
from .seeds import stream

HEADROOM = 1.95  # metres above the ground that are kept in the picture
STANDOFF = 3.0  # metres from the ground's edge, at least


def ring_rig(ground: Ground, cameras: int, size: tuple[int, int], seed: int) -> list[Camera]:
    """Pinholes C1, C2, ... with images of (H, W), 3 to 5 m high around the ground.

    Each is zoomed in as far as leaves every spot seen, from head to foot, by two of them.
    """
    rng = stream(seed, "rig")
    turns = 1 / 8 + (np.arange(cameras) + rng.uniform(-0.12, 0.12, cameras)) / cameras
    outward = np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    on_edge = outward / abs(outward).max(1, keepdims=True) * (ground.high - ground.low) / 2
    spots = ground.centre + on_edge + outward * (STANDOFF + rng.uniform(0, 1, (cameras, 1)))
    centres = np.column_stack([spots, rng.uniform(3, 5, cameras)])

    axes = np.linspace(*ground.x, 41), np.linspace(*ground.y, 41), [0, HEADROOM]
    poles = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2, 3)
    target = np.append(ground.centre, HEADROOM / 2)
    off_axis = np.array([_needed_view(centre, target, poles, size).max(1) for centre in centres])
    in_charge = off_axis.argsort(0).argsort(0) < 2
    in_charge |= off_axis <= np.median(off_axis, axis=1, keepdims=True)
    return [
        _framing(f"C{k + 1}", size, centre, poles[in_charge[k]].reshape(-1, 3))
        for k, centre in enumerate(centres)
    ]


def _needed_view(
    centre: np.ndarray, target: np.ndarray, points: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """(...,) radians: the field of view at which each of (..., 3) points comes into the picture."""
    world2cam = Camera.looking_at("", size, centre, target, 1.0).world2cam
    x, y, depth = np.moveaxis(points @ world2cam[:, :3].T + world2cam[:, 3], -1, 0)
    return 2 * np.arctan2(np.maximum(abs(x), abs(y) * size[1] / size[0]), depth)


def _framing(name: str, size: tuple[int, int], centre: np.ndarray, points: np.ndarray) -> Camera:
    """The camera at `centre` whose picture just holds (N, 3) points."""
    rays = points - centre
    bearings = rays[:, 0] + 1j * rays[:, 1]
    turns, tilts = np.angle(bearings / bearings.mean()), np.arctan2(rays[:, 2], abs(bearings))
    turn, tilt = np.angle(bearings.mean()) + (turns.min() + turns.max()) / 2, (tilts.min() + tilts.max()) / 2
    target = centre + np.array([np.cos(turn), np.sin(turn), np.tan(tilt)])
    view = min(1.04 * _needed_view(centre, target, points, size).max(), 2.9)
    return Camera.looking_at(name, size, centre, target, view)
