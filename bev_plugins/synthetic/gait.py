"""Puts figures into the world, in mid-stride."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .crowd import Crowd
from .figures import ANKLE, ELBOW, HIP, KNEE, MODEL_STATURE, SHOULDER, Figure

FULL_STRIDE_SPEED = 1.3  # metres per second
TURNING_SPEED = 0.06  # metres per second; much slower than this, people face their own way


@dataclass(frozen=True)
class Bodies:
    """The P parts of N > 0 posed people, in world metres.

    Attributes:
        parts: (P,) of PART, as they were at rest.
        owners: (P,) ascending rows of `positions`.
        centres: (P, 2, 3) of the ellipsoids at each part's ends.
        spreads: (P, 2, 3, 3): A @ A.T, where the columns of A are an ellipsoid's semi-axes.
        sides: (P, 3) the direction in which each part sticks out.
        positions: (N, 2).
    """

    parts: np.ndarray
    owners: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    sides: np.ndarray
    positions: np.ndarray


def pose(figures: Sequence[Figure], crowd: Crowd) -> Bodies:
    """Poses one figure per person. A pose depends on the time and the velocity alone, never on the past."""
    parts = np.concatenate([figure.parts for figure in figures])
    owners = np.repeat(np.arange(len(figures)), [len(figure.parts) for figure in figures])
    phases = np.array([figure.phase + figure.cadence * crowd.time for figure in figures])
    speeds = np.linalg.norm(crowd.velocities, axis=1)
    turns, shifts = _bones(phases, np.minimum(speeds / FULL_STRIDE_SPEED, 1.15))

    rest, bones = parts["centres"], (owners, parts["bone"], None)
    profile = (rest[..., 0] + 1j * rest[..., 2]) * turns[bones] + shifts[bones]
    local = np.stack([profile.real, rest[..., 1], profile.imag], -1)

    idleness = np.exp(-np.square(speeds / TURNING_SPEED))[:, None]
    forward = crowd.velocities + TURNING_SPEED * idleness * [figure.facing for figure in figures]
    yaw = np.arctan2(forward[:, 1], forward[:, 0])
    cos, sin, zero = np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)
    axes = np.stack([cos, sin, zero, -sin, cos, zero, zero, zero, zero + 1], -1).reshape(-1, 3, 3)
    axes = (axes * np.reshape([figure.stature / MODEL_STATURE for figure in figures], (-1, 1, 1)))[owners]

    centres = local @ axes + np.column_stack([crowd.positions, zero])[owners, None]
    semi_axes = parts["radii"][..., None] * axes[:, None]
    sides = (parts["side"][:, None] @ axes)[:, 0]
    return Bodies(parts, owners, centres, semi_axes.swapaxes(-1, -2) @ semi_axes, sides, crowd.positions)


def _bones(phases: np.ndarray, strides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 9) turns and shifts: a bone moves its point p = x + iz to p * turn + shift.

    `phases` are (N,) radians of the gait cycle, and `strides` (N,) go from 0, standing, to about 1.
    """
    phase, stride = phases[:, None] + [0, np.pi], strides[:, None]
    hip = stride * (0.1 + 0.33 * np.sin(phase))
    knee = -stride * (0.1 + 0.85 * np.maximum(0, np.cos(phase + 0.3)) ** 2)
    shoulder = -0.04 - 0.33 * stride * np.sin(phase)
    elbow = 0.2 + stride * (0.15 - 0.17 * np.sin(phase))

    def limb(root: float, upper: np.ndarray, joint: float, lower: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        first, second = np.exp(1j * upper), np.exp(1j * (upper + lower))
        shift = 1j * root * (1 - first)
        return [(first, shift), (second, shift + 1j * joint * (first - second))]

    trunk = np.ones_like(stride), np.zeros_like(stride)
    thigh, shin = limb(HIP, hip, KNEE, knee)
    turns, shifts = map(
        np.hstack, zip(trunk, thigh, shin, *limb(SHOULDER, shoulder, ELBOW, elbow), strict=True)
    )
    lower_ankle = (1j * ANKLE * shin[0] + shin[1]).imag.min(1, keepdims=True)
    return turns, shifts - 1j * (lower_ankle - ANKLE)
