"""A locator that leaves bad pictures out, and says so."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..footage import CameraEvent, Instant
from ..footage.events import log_event
from ..locating import Locator
from ..locating.locator import without
from ..people import People
from .site import SiteHealth


class MonitoredLocator(Locator):
    """Watches the cameras' health while it streams. A single instant goes to `inner` as it is.

    Attributes:
        health: That of the latest stream. Each starts afresh, unless `restore` has been called for it.
    """

    def __init__(self, inner: Locator) -> None:
        super().__init__(inner.cameras, inner.ground)
        self.inner, self.health, self._used = inner, SiteHealth(inner), False

    def locate(self, instant: Instant) -> People:
        return self.inner.locate(instant)

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """Gives each instant without its bad pictures, and with the events that say why."""
        health = self.health = SiteHealth(self.inner) if self._used else self.health
        self._used = True
        whole: deque[Instant] = deque()

        def screened() -> Iterator[Instant]:
            for instant in instants:
                whole.append(instant)
                yield without(instant, health.left_out)

        for usable, people in self.inner.stream(screened()):
            instant = whole.popleft()
            health.look(instant)
            usable, people = self._corrected(without(instant, health.left_out), usable, people)
            try:
                health.judge(instant, people)
                if instant.is_last:
                    health.conclude()
            except InputError as verdict:  # it is recorded, as an unseen instant, before it stops the run
                stopped = CameraEvent(instant.time, "", "stopped", str(verdict))
                unseen = replace(without(instant, instant.images), events=(*instant.events, stopped))
                yield unseen, self.inner(unseen)
                raise
            usable, people = self._corrected(without(instant, health.left_out), usable, people)
            events = map(log_event, health.events(instant, people.seen))
            yield replace(usable, events=(*instant.events, *events)), people
        for event in health.finish():
            log_event(event)

    def state(self) -> dict[str, np.ndarray]:
        """What a later run needs to carry on, for `np.savez`: faults, and each background's edges."""
        return self.health.state()

    def restore(self, state: Mapping[str, np.ndarray], same_model: bool = True) -> None:
        """Makes the next stream carry on from a `state`. Another model has yet to show that it fits."""
        self.health, self._used = SiteHealth(self.inner), False
        self.health.restore(state, same_model)

    def _corrected(self, usable: Instant, located: Instant, people: People) -> tuple[Instant, People]:
        """`inner` may read ahead, so an instant is located again if a camera's state has just changed."""
        return usable, people if usable.images.keys() == located.images.keys() else self.inner(usable)
