"""Who stays how long in a zone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..limits import LONGEST_UNSEEN
from ..tracking.tracker import SLACK, UNCONFIRMED

LONGEST_STEP_OUT = 1.0  # seconds outside that do not end a visit: positions jitter across an edge


@dataclass
class Visit:
    """One track's stay, from its first detection in the zone to its last, in seconds."""

    track: int
    entered: float
    left: float

    @property
    def seconds(self) -> float:
        return self.left - self.entered


class ZoneVisits:
    """Follows the visits to one zone. It keeps only those that are under way."""

    def __init__(self, under_way: Iterable[Visit] = ()) -> None:
        self._open = {visit.track: visit for visit in under_way}

    @property
    def under_way(self) -> list[Visit]:
        return list(self._open.values())

    def update(self, ids: np.ndarray, inside: np.ndarray, time: float) -> list[Visit]:
        """Takes a frame's (N,) ids and (N,) whether each is in the zone. Returns the visits that ended."""
        ended = self.expire(time)
        for track, within in zip(ids.tolist(), inside.tolist(), strict=True):
            if within and track != UNCONFIRMED:
                self._open.setdefault(track, Visit(track, time, time)).left = time
            elif track in self._open and self._away(track, time) > LONGEST_STEP_OUT:
                ended += self._end([track])
        return ended

    def expire(self, time: float) -> list[Visit]:
        """Ends the visits of those who have not been seen for too long."""
        return self._end([track for track in self._open if self._away(track, time) > LONGEST_UNSEEN])

    def finish(self) -> list[Visit]:
        """Ends the visits that are still under way."""
        return self._end(list(self._open))

    def _away(self, track: int, time: float) -> float:
        return time - self._open[track].left - SLACK

    def _end(self, tracks: list[int]) -> list[Visit]:
        return [self._open.pop(track) for track in tracks]
