"""Who is where at one instant."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Crowd:
    """N people, possibly none, at `time` seconds.

    Attributes:
        ids: (N,) integers.
        positions: (N, 2) metres.
        velocities: (N, 2) metres per second.
    """

    frame: int
    time: float
    ids: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray


def follow(tracks: Mapping[int, tuple[np.ndarray, np.ndarray]], fps: float) -> list[Crowd]:
    """Crowds in frame order, from {frame: ((N,) ids, (N, 2) metres)}.

    A velocity spans the person's previous and next sightings. Someone seen once stands still.
    """
    crowds = []
    sightings: dict[int, list[tuple[Crowd, int]]] = defaultdict(list)
    for frame in sorted(tracks):
        ids = np.array(tracks[frame][0], dtype=np.int64)
        positions = np.array(tracks[frame][1], dtype=np.float64).reshape(len(ids), 2)
        crowds.append(Crowd(int(frame), frame / fps, ids, positions, np.zeros_like(positions)))
        for row, person in enumerate(ids.tolist()):
            sightings[person].append((crowds[-1], row))
    for seen in sightings.values():
        for (before, i), (crowd, row), (after, j) in zip(
            seen[:1] + seen[:-1], seen, seen[1:] + seen[-1:], strict=True
        ):
            if after.time > before.time:
                crowd.velocities[row] = (after.positions[j] - before.positions[i]) / (
                    after.time - before.time
                )
    return crowds
