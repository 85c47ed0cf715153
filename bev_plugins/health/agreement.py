"""Whether the other cameras confirm a camera. It needs no healthy past, only people on shared ground."""

import numpy as np

from ..locating.locator import Checks

SQUARE = 0.5  # metres; people who stay in one count once
FEWEST, AMPLE = 15, 40  # squares, for a clear verdict and for a close one
FEWEST_ROUNDS, SHORTEST = 4, 3.0  # instants and seconds, since a moment's crowding can hide anyone
CLEAR, WRONG = 0.2, 0.35  # shares of people who are contradicted


def squares(positions: np.ndarray, side: float = SQUARE) -> list[tuple[int, ...]]:
    """The squares of the ground that (N, 2) metres are in."""
    return list(map(tuple, np.floor(positions / side).astype(int).tolist()))


class Agreement:
    """One camera's `Checks` since its last verdict. People who are excused weaken either verdict."""

    def __init__(self) -> None:
        self._confirmed: dict[tuple[int, ...], bool] = {}
        self._excused: set[tuple[int, ...]] = set()
        self._rounds, self._first, self._span = 0, 0.0, 0.0
        self._excused_rounds = 0  # those that tested nobody, which outweigh as many chance contradictions

    def __len__(self) -> int:
        return len(self._confirmed)

    def add(self, checks: Checks, time: float) -> None:
        self._excused.update(squares(checks.excused))
        self._excused_rounds += len(checks.excused) > 0 == len(checks.positions)
        if len(checks.positions):
            self._first = self._first if self._rounds else time
            self._rounds, self._span = self._rounds + 1, abs(time - self._first)
            self._confirmed |= zip(squares(checks.positions), checks.confirmed.tolist(), strict=True)

    @property
    def contradicted(self) -> float:
        return 1 - sum(self._confirmed.values()) / len(self) if len(self) else 0.0

    def verdict(self, final: bool = False) -> bool | None:
        """Whether it agrees, or None if it is too early to say. After the `final` instant, time is up."""
        count, confirmed = len(self._excused | self._confirmed.keys()), sum(self._confirmed.values())
        if count < FEWEST or not (final or (self._rounds >= FEWEST_ROUNDS and self._span >= SHORTEST)):
            return None
        doubtful = WRONG + 1.5 * np.sqrt(WRONG * (1 - WRONG) / count)
        if (len(self) - confirmed) / count > doubtful:
            return False if self._rounds > self._excused_rounds else None
        allowed = CLEAR if count < AMPLE else WRONG if count < 4 * AMPLE else doubtful
        return True if 1 - confirmed / count <= allowed else None
