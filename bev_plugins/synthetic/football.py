"""A passage of football. In this file a point on the ground is the complex number x + iy.

Rows 0 to 9 are the left team's outfield, from the back, and 10 to 19 the right team's. The left and the right
goalkeeper and the referee follow.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.pitch import HALF_LENGTH, HALF_WIDTH
from .crowd import gaps_between, to_xy

STEP = 0.1  # seconds
WARM_UP_STEPS = 30
PEOPLE, KEEPERS, REFEREE = 23, np.array([20, 21]), 22
OUTFIELD = np.arange(20).reshape(2, 10)
FORMATIONS = (4, 4, 2), (4, 3, 3), (3, 5, 2), (4, 2, 3, 1), (5, 3, 2)
CORNER_SHARE = 0.3  # of passages start with one
REACTION = 0.35  # seconds to reach the wanted velocity
GRIP = 6.5  # metres per second squared, in a standing start, a turn or a stop
ELBOW_ROOM = 0.9  # metres
FINAL_THIRD = 28.0  # metres from the halfway line, beyond which attackers fill the box


@dataclass(frozen=True)
class Passage:
    """(T, PEOPLE, 2) `positions` and the (T, 3) underside of the `ball`, in metres, STEP seconds apart."""

    positions: np.ndarray
    ball: np.ndarray


def simulate_play(seconds: float, rng: np.random.Generator) -> Passage:
    """At least `seconds` of play. A longer passage starts like a shorter one."""
    match, positions, ball = _Match(rng), [], []
    for _ in range(WARM_UP_STEPS + int(seconds / STEP) + 2):
        match.step()
        positions.append(match.positions)
        ball.append((match.ball.real, match.ball.imag, match.height))
    return Passage(to_xy(np.array(positions[WARM_UP_STEPS:])), np.array(ball[WARM_UP_STEPS:]))


def _formation(rng: np.random.Generator) -> np.ndarray:
    """(10,) places around the team's centre, for a team that attacks towards +x."""
    lines = FORMATIONS[rng.integers(len(FORMATIONS))]
    depths = np.linspace(-1, 1, len(lines)) * rng.uniform(10, 15)
    return np.concatenate(
        [x + 12j * (np.arange(n) - (n - 1) / 2) for x, n in zip(depths, lines, strict=True)]
    )


def _inside(points: np.ndarray | complex, inset: float) -> np.ndarray:
    """The nearest points at least `inset` metres inside the pitch."""
    x, y = HALF_LENGTH - inset, HALF_WIDTH - inset
    return np.clip(np.real(points), -x, x) + 1j * np.clip(np.imag(points), -y, y)


def _limited(vectors: np.ndarray, length: np.ndarray | float) -> np.ndarray:
    return vectors / np.maximum(1, abs(vectors) / length)


class _Match:
    """The ball is either in flight to `landing`, where `holder` runs to meet it, or at the holder's feet."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.formations = np.stack([_formation(rng), _formation(rng)])
        self.top_speeds = rng.uniform(8.2, 9.5, PEOPLE)
        self.paces = rng.uniform(2.2, 4.2, PEOPLE)
        self.drifts = self._scatter(PEOPLE)  # each person's slowly changing whim, of about unit length
        self.runs, self.running = np.zeros(PEOPLE, complex), np.zeros(PEOPLE)  # offsets, and seconds left
        self.holder, self.corner = int(rng.integers(20)), bool(rng.random() < CORNER_SHARE)
        self.ball = complex(rng.uniform(-40, 40), rng.uniform(-28, 28))
        self.holding = rng.uniform(0, 2)  # seconds until the next kick
        if self.corner:
            self.ball = self._flag(rng.choice([-1, 1]))
            self.holding += rng.uniform(5, 8)
        self.landing = self.focus = self.ball  # teams shape up around the focus, which lags the ball
        self.flight = self.airtime = self.apex = self.height = 0.0  # seconds left and in all; metres
        self.box = self._box_places()
        self.positions = self.velocities = np.zeros(PEOPLE, complex)
        for _ in range(2):  # markers find their places once the attackers have theirs
            self.positions = self._aims()[0] + self._scatter(PEOPLE)
        self.positions[self.holder] = self.ball

    @property
    def team(self) -> int:
        """Who has the ball: 0 for left and 1 for right."""
        return self.holder // 10

    @property
    def forward(self) -> int:
        return 1 - 2 * self.team

    def step(self) -> None:
        self.drifts += -0.03 * self.drifts + 0.24 * self._scatter(PEOPLE)
        self.running -= STEP
        for runner in np.flatnonzero(self.rng.random(20) < 0.035 * STEP):
            self.runs[runner] = 12 * self._scatter(1)[0] + 20 * self.forward
            self.running[runner] = self.rng.uniform(2, 4.5)
        self.focus += (self.landing - self.focus) * STEP / 1.2
        self._move(*self._aims())
        self._move_ball()

    def _aims(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each person wants to be, and how fast they will go to get there, both (PEOPLE,)."""
        attack, defence, forward = OUTFIELD[self.team], OUTFIELD[1 - self.team], self.forward
        goal = forward * HALF_LENGTH
        centre = 0.65 * self.focus.real + 0.35j * self.focus.imag
        aims = 3 * self.drifts
        aims[attack] += centre + forward * (3 + 1.1 * self.formations[self.team])
        aims[defence] += centre + forward * (6 - 0.8 * self.formations[1 - self.team])
        aims += self.runs * (self.running > 0)

        # Defenders take the attackers from the front, and stay on the goal's side of those near the ball.
        marked = attack[::-1]
        tightness = np.clip(1.7 - abs(aims[marked] - self.focus) / 18, 0, 1)
        if self.corner or forward * self.focus.real > FINAL_THIRD:
            count = 8 if self.corner else 5
            aims[marked[:count]] = goal + forward * self.box[:count] + 1.2 * self.drifts[marked[:count]]
            tightness[:count] = 1
            tightness[marked == self.holder] *= not self.corner  # nobody stands over a corner's taker
        ahead = (self.positions + 0.9 * self.velocities)[marked]
        marks = ahead + _limited(goal - ahead, 0.8) + 0.4 * self.drifts[defence]
        aims[defence] += tightness * (marks - aims[defence])
        goals = np.array([-HALF_LENGTH, HALF_LENGTH])
        aims[KEEPERS] = goals + _limited(self.ball - goals, 1 + 0.1 * abs(self.ball.real - goals))
        aims[REFEREE] += 0.75 * self.focus.real + 0.4j * self.focus.imag - 6j
        aims = _inside(aims, 0.7)

        late = np.clip((abs(aims - self.positions) - 6) / 18, 0, 0.7)
        hurry = np.maximum(late, self.running > 0)
        hurry[defence] = np.maximum(hurry[defence], 0.6 * tightness)
        if not self.corner:
            presser = defence[abs(self.positions[defence] - self.landing).argmin()]
            aims[presser], hurry[presser] = self.landing + forward, 0.8
        if self.flight > 0 or self.corner:
            aims[self.holder], hurry[self.holder] = self.landing, 1
        else:
            dribble = forward + 0.8 * self.drifts[self.holder]
            aims[self.holder], hurry[self.holder] = _inside(self.ball + 6 * dribble, 2), 0.4
        return aims, self.paces + hurry * (self.top_speeds - self.paces)

    def _move(self, aims: np.ndarray, speeds: np.ndarray) -> None:
        wanted = _limited(0.9 * (aims - self.positions), speeds)
        ahead = self.positions + 0.3 * self.velocities
        for places in (self.positions, ahead):
            gaps = gaps_between(places) + 1e-6
            wanted += 5 * ((places[:, None] - places) / gaps * np.maximum(0, 1 - gaps / ELBOW_ROOM)).sum(1)
        change = (_limited(wanted, self.top_speeds) - self.velocities) / REACTION
        # The faster someone runs, the less they can add.
        onward = np.maximum(0, np.cos(np.angle(change * self.velocities.conj())))
        power = GRIP * (1 - 0.8 * onward * abs(self.velocities) / self.top_speeds)
        self.velocities = self.velocities + STEP * _limited(change, power)
        self.positions = self.positions + STEP * self.velocities

    def _move_ball(self) -> None:
        feet = self.positions[self.holder] + 0.15 * self.velocities[self.holder]
        if self.flight > 0:
            self.ball += (self.landing - self.ball) * STEP / max(self.flight, STEP)
            self.flight = max(0, self.flight - STEP)
            self.height = 4 * self.apex * self.flight * (self.airtime - self.flight) / self.airtime**2
        elif abs(feet - self.ball) < 2:
            if not self.corner:
                self.ball = self.landing = complex(_inside(self.ball + 0.7 * (feet - self.ball), 0))
            self.holding -= STEP
            if self.holding <= 0:
                self._kick()

    def _kick(self) -> None:
        """A pass, a cross or, from near the goal line, a deflection for a corner."""
        rng, attack, depth = self.rng, OUTFIELD[self.team], self.forward * self.ball.real
        crossing = self.corner or (depth > FINAL_THIRD + 6 and rng.random() < 0.6)
        self.corner = not self.corner and depth > 42 and rng.random() < 0.3
        if self.corner:
            self.landing, self.box = self._flag(np.copysign(1, self.ball.imag)), self._box_places()
            self.holder, self.holding = attack[abs(self.positions[attack] - self.landing).argmin()], 3.0
        else:
            places = _inside(self.positions + self.velocities, 2)[attack]
            reach = abs(places - self.ball)
            appeal = 0.4 * self.forward * places.real - 0.6 * abs(reach - 15)
            if crossing:
                appeal = -abs(places - self.forward * (HALF_LENGTH - 7))
            choice = (appeal + 3 * rng.gumbel(size=10) - 99 * (attack == self.holder)).argmax()
            self.landing, self.holder = complex(places[choice] + 1.5 * self._scatter(1)[0]), attack[choice]
            if rng.random() < (0.4 if crossing else 0.16):
                defence = OUTFIELD[1 - self.team]
                self.holder = defence[abs(self.positions[defence] - self.landing).argmin()]
            self.holding = rng.uniform(0.2, 0.8 if crossing else 2.4)
        length = abs(self.landing - self.ball)
        self.flight = self.airtime = 0.4 + length / rng.uniform(17, 24)
        self.apex = 9.81 * self.airtime**2 / 8 * (crossing or length > 25)

    def _flag(self, side: float) -> complex:
        """The attacked corner on the far (-1) or near (1) side."""
        return complex(self.forward * (HALF_LENGTH - 0.4), side * (HALF_WIDTH - 0.4))

    def _box_places(self) -> np.ndarray:
        """(8,) places of attackers, from the middle of the right goal."""
        return -self.rng.uniform(2.5, 12, 8) + 1j * self.rng.normal(0, 4, 8)

    def _scatter(self, count: int) -> np.ndarray:
        return self.rng.normal(0, np.sqrt(0.5), (count, 2)) @ [1, 1j]
