"""Who is where at each instant: along given tracks, or walking under social forces.

The simulations take points on the ground as complex numbers x + iy.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import Ground
from .seeds import stream

STEP = 0.1  # seconds
WARM_UP_STEPS = 30
REACTION = 0.6  # seconds to reach the wanted velocity
TOP_SPEED = 1.9  # metres per second
SPACING = 0.64  # metres at each step, which keeps 0.6 between steps even at top speed
ABREAST = 0.78  # metres between companions
INSET = 0.1  # metres kept from the ground's edge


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


def to_xy(points: np.ndarray) -> np.ndarray:
    """(..., 2) of (...,) complex points."""
    return np.stack([points.real, points.imag], -1)


def gaps_between(points: np.ndarray) -> np.ndarray:
    """(N, N) distances, infinite from a point to itself."""
    gaps = abs(points[:, None] - points)
    np.fill_diagonal(gaps, np.inf)
    return gaps


def walk(
    ground: Ground, frames: Sequence[int], fps: float, people: int, seed: int, first_id: int = 0
) -> list[Crowd]:
    """One crowd per frame, of about `people` people who stay inside the ground and 0.6 m apart.

    They come in over the edge, alone or together, stroll, sometimes stand, and leave. Newcomers get ids from
    `first_id` upwards. A ground too small for so many holds fewer.
    """
    square = _Square(ground, people, stream(seed, "walk"))
    start, crowds = min(frames, default=0), {}
    steps = -WARM_UP_STEPS
    for frame in sorted(frames):
        due = (frame - start) / fps / STEP
        while steps < due:
            square.step()
            steps += 1
        positions = square.positions - square.velocities * (steps - due) * STEP
        crowds[frame] = Crowd(
            int(frame), frame / fps, square.ids + first_id, to_xy(positions), to_xy(square.velocities)
        )
    return [crowds[frame] for frame in frames]


@dataclass
class _Party:
    """People who walk together. They stand for `pause` seconds at each goal but the last, their exit."""

    size: int
    pace: float
    goals: list[complex]
    pause: float
    heading: complex
    standing: float = 0.0
    walking: float = 0.0

    def steer(self, positions: list[complex], patience: float) -> list[complex]:
        """The members' wanted velocities for the next step. A goal is given up after `patience` seconds."""
        if self.standing > 0:
            self.standing -= STEP
            return [0j] * self.size
        centre = sum(positions) / self.size
        ahead = self.goals[0] - centre
        self.heading *= np.exp(1j * max(-0.12, min(0.12, 0.25 * np.angle(ahead / self.heading))))
        self.walking += STEP
        if abs(ahead) < 0.3 + 0.3 * self.size + 0.5 * (len(self.goals) > 1) or self.walking > patience:
            self.goals.pop(0)
            self.standing, self.walking = self.pause, 0.0
        places = zip(self.places(centre), positions, strict=True)
        return [self.pace * self.heading + 0.8 * (place - position) for place, position in places]

    def places(self, centre: complex) -> list[complex]:
        return [centre + 1j * self.heading * ABREAST * (k - (self.size - 1) / 2) for k in range(self.size)]


class _Square:
    """The people on the ground, with each party's members in consecutive rows."""

    def __init__(self, ground: Ground, people: int, rng: np.random.Generator) -> None:
        self.people, self.rng = people, rng
        inset = np.minimum(INSET, (ground.high - ground.low) / 4)
        self.low, self.high = ground.low + inset, ground.high - inset
        self.patience = 10 + 1.5 * float(np.linalg.norm(self.high - self.low))
        self.parties: list[_Party] = []
        self.ids = np.empty(0, np.int64)
        self.positions = self.velocities = np.empty(0, complex)
        self.arrivals = 0
        for _ in range(20 * people):
            self._admit(self._anywhere(), settled=True)

    def step(self) -> None:
        staying = [bool(party.goals) for party in self.parties for _ in range(party.size)]
        self.parties = [party for party in self.parties if party.goals]
        self.ids, self.positions = self.ids[staying], self.positions[staying]
        self.velocities = self.velocities[staying]
        for _ in range(min(3, self.people - len(self.ids))):
            self._admit(self._on_edge(), settled=False)
        wanted: list[complex] = []
        for party in self.parties:
            members = self.positions[len(wanted) : len(wanted) + party.size]
            wanted += party.steer(members.tolist(), self.patience)
        velocities = self.velocities + STEP * (
            (np.array(wanted) - self.velocities) / REACTION + self._pushes()
        )
        velocities /= np.maximum(1, abs(velocities) / TOP_SPEED)
        moved = self._clipped(self.positions + STEP * velocities)
        # Whoever would come too close stays put, which is always allowed.
        while (blocked := (gaps_between(moved) < SPACING).any(1) & (moved != self.positions)).any():
            moved[blocked] = self.positions[blocked]
        self.positions, self.velocities = moved, (moved - self.positions) / STEP

    def _pushes(self) -> np.ndarray:
        """(N,) accelerations away from neighbours, and aside from those on a collision course."""
        apart, gaps = self.positions[:, None] - self.positions, gaps_between(self.positions)
        contact = apart / gaps * 12 * np.clip((ABREAST - gaps) / (ABREAST - SPACING), 0, 1) ** 2
        closing = self.velocities[:, None] - self.velocities
        until = -(apart * closing.conj()).real / (abs(closing) ** 2 + 0.01)
        miss = apart + closing * until + 0.05j * closing  # head on, both yield to the same hand
        urgency = (until > 0) * np.exp(-abs(until) / 1.5) * np.clip(1 - abs(miss) / 1.1, 0, 1)
        dodge = 5 * urgency * np.minimum(1, abs(closing)) * miss / (abs(miss) + 0.01)
        return contact.sum(1) + dodge.sum(1) * np.minimum(1, 0.1 + abs(self.velocities))

    def _admit(self, centre: complex, settled: bool) -> None:
        """Adds a party if there is room. A `settled` one was there before the clip began."""
        rng = self.rng
        size = min(int(rng.choice([1, 2, 3], p=[0.66, 0.26, 0.08])), self.people - len(self.ids))
        if size <= 0:
            return
        goals = [self._turning_point() for _ in range(rng.integers(1, 3))] + [self._on_edge()]
        pause = rng.uniform(3, 12) * (rng.random() < 0.25)
        heading = np.exp(1j * np.angle(goals[0] - centre))
        party = _Party(size, rng.uniform(0.9, 1.55), goals, pause, heading, standing=pause * settled)
        places = self._clipped(np.array(party.places(centre)))
        positions = np.append(self.positions, places)
        if gaps_between(positions)[-size:].min() < ABREAST - 0.05:
            return
        self.parties.append(party)
        self.ids, self.positions = np.append(self.ids, self.arrivals + np.arange(size)), positions
        self.velocities = np.append(self.velocities, [party.pace * heading * (not party.standing)] * size)
        self.arrivals += size

    def _anywhere(self) -> complex:
        return complex(*self.rng.uniform(self.low, self.high))

    def _turning_point(self) -> complex:
        """Favours the outskirts, as the paths between such points already crowd the middle."""
        shares = 0.05 + 0.9 * self.rng.beta(0.4, 0.4, 2)
        return complex(*(self.low + shares * (self.high - self.low)))

    def _on_edge(self) -> complex:
        point, (width, length) = self.rng.uniform(self.low, self.high), self.high - self.low
        axis = int(self.rng.random() < width / (width + length))
        point[axis] = (self.low, self.high)[self.rng.integers(2)][axis]
        return complex(*point)

    def _clipped(self, points: np.ndarray) -> np.ndarray:
        return np.clip(to_xy(points), self.low, self.high) @ [1, 1j]
