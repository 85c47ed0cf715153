"""Puts figures into the world, in mid-stride."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .crowd import Crowd
from .figures import ANKLE, ELBOW, FOREARM, HIP, KNEE, MODEL_STATURE, SHOULDER, TRUNK, UPPER_ARM, Figure

FULL_STRIDE_SPEED = 1.3  # metres per second
TURNING_SPEED = 0.06  # metres per second; much slower than this, people face their own way
RUNNING_SPEEDS, EFFORTS = (1.8, 3.0, 8.0), (0, 0.5, 1)  # metres per second: a walk, a jog and a sprint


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
    return _pose(figures, crowd, np.full(len(figures), crowd.time), np.zeros(len(figures)))


def pose_runners(figures: Sequence[Figure], crowd: Crowd, distances: np.ndarray) -> Bodies:
    """`pose` for people who break into a run. Their steps quicken with the (N,) metres that they cover."""
    efforts = np.interp(np.linalg.norm(crowd.velocities, axis=1), RUNNING_SPEEDS, EFFORTS)
    return _pose(figures, crowd, 0.85 * crowd.time + 0.16 * distances, efforts)


def _pose(figures: Sequence[Figure], crowd: Crowd, clocks: np.ndarray, efforts: np.ndarray) -> Bodies:
    """`clocks` are (N,) seconds at each figure's own cadence."""
    parts = np.concatenate([figure.parts for figure in figures])
    owners = np.repeat(np.arange(len(figures)), [len(figure.parts) for figure in figures])
    phases = np.array([figure.phase for figure in figures]) + clocks * [figure.cadence for figure in figures]
    speeds = np.linalg.norm(crowd.velocities, axis=1)
    turns, shifts = _bones(phases, np.minimum(speeds / FULL_STRIDE_SPEED, 1.15), efforts)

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


def _bones(phases: np.ndarray, strides: np.ndarray, efforts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 9) turns and shifts: a bone moves its point p = x + iz to p * turn + shift.

    `phases` are (N,) radians of the gait cycle, and `strides` (N,) go from 0, standing, to about 1. `efforts`
    (N,) go from 0, walking, to 1, sprinting.
    """
    phase, stride, effort = phases[:, None] + [0, np.pi], strides[:, None], efforts[:, None]
    hip = stride * (0.1 + 0.33 * np.sin(phase))
    knee = -stride * (0.1 + 0.85 * np.maximum(0, np.cos(phase + 0.3)) ** 2)
    shoulder = -0.04 - 0.33 * stride * np.sin(phase)
    elbow = 0.2 + stride * (0.15 - 0.17 * np.sin(phase))
    hip += effort * (0.15 + 0.45 * np.sin(phase))
    knee -= effort * (0.55 + 0.45 * np.cos(phase + 0.5))
    shoulder -= effort * (0.1 + 0.55 * np.sin(phase))
    elbow += 1.2 * np.sqrt(effort)

    def limb(root: float, upper: np.ndarray, joint: float, lower: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        first, second = np.exp(1j * upper), np.exp(1j * (upper + lower))
        shift = 1j * root * (1 - first)
        return [(first, shift), (second, shift + 1j * joint * (first - second))]

    trunk = np.ones_like(stride), np.zeros_like(stride)
    thigh, shin = limb(HIP, hip, KNEE, knee)
    turns, shifts = map(
        np.hstack, zip(trunk, thigh, shin, *limb(SHOULDER, shoulder, ELBOW, elbow), strict=True)
    )
    lean, upper_body = np.exp(-0.28j * effort), [TRUNK, UPPER_ARM, UPPER_ARM + 1, FOREARM, FOREARM + 1]
    turns[:, upper_body] *= lean
    shifts[:, upper_body] = shifts[:, upper_body] * lean + 1j * HIP * (1 - lean)
    lower_ankle = (1j * ANKLE * shin[0] + shin[1]).imag.min(1, keepdims=True)
    grounded = 1 - 0.5 * np.sqrt(effort)  # runners leave the ground
    return turns, shifts - 1j * (lower_ankle - ANKLE) * grounded
