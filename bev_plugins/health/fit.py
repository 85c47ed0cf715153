"""Whether the locator suits the site."""

import numpy as np

from ..errors import InputError
from ..locating import Locator
from ..people import People
from .agreement import squares

SQUARES, SHORTEST = 60, 10.0  # the ground and the seconds that one judgement covers
FIRST_SQUARES, LAST_SQUARES = 20, 8  # until it has fitted, as another site's model finds few people
FALL = 0.85  # the share of the usual score under which something has changed
MEMORY = 0.3  # the weight of the latest judgement in the usual score


class SiteFit:
    """Only people who move count, once in each place, so an empty site and a poster say nothing.

    Attributes:
        misfit: What is wrong now. Blank if nothing is.
        has_fitted: Whether all was well once. From then on, a misfit is taken to be passing.
    """

    def __init__(self, locator: Locator) -> None:
        self.locator, self.misfit, self.has_fitted = locator, "", False
        self._scores: dict[tuple[int, ...], float] = {}
        self._start = self._start_before = -np.inf
        self._usual = 0.0

    def restart(self) -> None:
        """Forgets the scores since the last judgement."""
        self._scores.clear()

    def update(self, walkers: People) -> float | None:
        """Returns the second from which the scores have fallen, if they just have."""
        if not self._scores:
            self._start = walkers.time
        self._scores |= zip(squares(walkers.positions), walkers.scores.tolist(), strict=True)
        needed = SQUARES if self.has_fitted else FIRST_SQUARES
        if len(self._scores) < needed or abs(walkers.time - self._start) < SHORTEST:
            self._judge(np.empty(0))
            return None
        scores = np.array(list(self._scores.values()))
        self.restart()
        self._judge(scores)
        fell = scores.mean() < FALL * self._usual
        self._usual += (MEMORY if self._usual else 1) * (scores.mean() - self._usual)
        since, self._start_before = self._start_before, self._start
        return since if fell else None

    def finish(self) -> None:
        """Judges footage that was too short for it."""
        if not self.has_fitted:
            scores = list(self._scores.values()) if len(self._scores) >= LAST_SQUARES else []
            self._judge(np.array(scores), final=True)

    def _judge(self, scores: np.ndarray, final: bool = False) -> None:
        """Raises `InputError` if the results are nonsense, and always have been."""
        if (fit := self.locator.fit(scores, final)) is None:
            return
        if fit.hopeless and not self.has_fitted:
            raise InputError(fit.misfit)
        self.misfit, self.has_fitted = fit.misfit, self.has_fitted or not fit.misfit
