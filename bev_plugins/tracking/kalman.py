"""A constant-velocity Kalman filter over T tracks at once, in metres and seconds.

Noise is alike along x and y, so both axes share one 2 x 2 covariance of position and velocity.
Means are (T, 2, 2): each track's position, then its velocity. Covariances are (T, 2, 2).
"""

import numpy as np
from scipy.spatial.distance import cdist

State = tuple[np.ndarray, np.ndarray]
FREEDOM = 4  # degrees of freedom of a detection's error
WALKING = 1.0  # metres per second, from which someone has their full agility
STANDING_AGILITY = 0.3  # the share of it that they have at rest


def start(positions: np.ndarray, noise: float, speed: float) -> State:
    """Tracks at (T, 2) positions, heading nobody knows where."""
    means = np.stack([positions, np.zeros_like(positions)], 1)
    return means, np.tile(np.diag([noise**2, speed**2]), (len(positions), 1, 1))


def predict(means: np.ndarray, covariances: np.ndarray, interval: float, agility: float) -> State:
    """Moves on. Acceleration is white noise, weaker for those known to stand: they tend to stay put."""
    speeds = np.sqrt((means[:, 1] ** 2).sum(1) + 2 * covariances[:, 1, 1])  # root mean square
    agilities = agility * np.interp(speeds, (0, WALKING), (STANDING_AGILITY, 1))
    motion = np.array([[1, interval], [0, 1]])
    drift = np.array([[interval**3 / 3, interval**2 / 2], [interval**2 / 2, interval]])
    return motion @ means, motion @ covariances @ motion.T + np.multiply.outer(agilities**2, drift)


def log_densities(
    means: np.ndarray, covariances: np.ndarray, positions: np.ndarray, noise: float
) -> np.ndarray:
    """(T, N): the log of how likely, per square metre, each track is to be detected at (N, 2) positions.

    Errors follow Student's t, whose heavy tails forgive a stray detection or a sharp turn.
    """
    variances = covariances[:, 0, :1] + noise**2
    spread = 1 + cdist(means[:, 0], positions, "sqeuclidean") / (FREEDOM * variances)
    return -(FREEDOM / 2 + 1) * np.log(spread) - np.log(2 * np.pi * variances)


def correct(means: np.ndarray, covariances: np.ndarray, positions: np.ndarray, noise: float) -> State:
    """Takes in (T, 2) positions, one for each track."""
    gains = covariances[:, :, :1] / (covariances[:, :1, :1] + noise**2)
    return means + gains * (positions[:, None] - means[:, :1]), covariances - gains * covariances[:, :1]
