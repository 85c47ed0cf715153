"""A locator that leaves bad pictures out, and says so."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..footage import CameraEvent, Footage, Instant
from ..footage.events import log_event
from ..locating import Locator
from ..locating.locator import without
from ..people import People
from .backlog import Backlog, Judged
from .site import SiteHealth


class MonitoredLocator(Locator):
    """Watches the cameras' health while it streams. A single instant goes to `inner` as it is.

    Args:
        footage: Where the instants come from. A recording's results then wait while a camera is in doubt, so
            that a fault is left out from its start.

    Attributes:
        health: That of the latest stream. Each starts afresh, unless `restore` has been called for it.
        learnt: The state of `inner` as of the latest result, which it may be ahead of.
    """

    def __init__(self, inner: Locator, footage: Footage | None = None) -> None:
        super().__init__(inner.cameras, inner.ground)
        self.inner, self.health, self._used = inner, SiteHealth(inner), False
        self._footage, self.learnt = footage, dict[str, np.ndarray]()
        self._faulty: Set[str] | None = None  # the cameras left out of the latest result, until the end

    def locate(self, instant: Instant) -> People:
        return self.inner.locate(instant)

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """Gives each instant without its bad pictures, and with the events that say why."""
        health = self.health = SiteHealth(self.inner) if self._used else self.health
        self._used = True
        whole: deque[Instant] = deque()
        backlog = Backlog(self._footage)

        def screened() -> Iterator[Instant]:
            for instant in instants:
                whole.append(instant)
                yield without(instant, health.left_out)

        def given(judged: Judged) -> tuple[Instant, People]:
            usable, self.learnt = without(judged.instant, judged.faults), judged.learnt
            people, self._faulty = self._corrected(usable, judged.used, judged.people), judged.faults.keys()
            events = map(log_event, health.events(judged.instant, judged.faults, judged.misfit, people.seen))
            return replace(usable, events=(*usable.events, *events)), people

        for located, people in self.inner.stream(screened()):
            instant = whole.popleft()
            health.look(instant, people)
            usable = without(instant, health.left_out)
            people = self._corrected(usable, located.images.keys(), people)
            try:
                health.judge(instant, people)
                if instant.is_last:
                    health.conclude()
            except InputError as verdict:  # it is recorded, as an unseen instant, before it stops the run
                yield from map(given, backlog.release())
                stopped = CameraEvent(instant.time, "", "stopped", str(verdict))
                unseen = replace(without(instant, instant.images), events=(*instant.events, stopped))
                yield unseen, self.inner(unseen)
                raise
            used = frozenset(usable.images)
            judged = Judged(instant, used, people, health.faults, health.misfit, self.inner.state())
            yield from map(given, backlog.add(judged, health.in_doubt))
        yield from map(given, backlog.release())
        self._faulty = None
        for event in health.finish():
            log_event(event)

    def state(self) -> dict[str, np.ndarray]:
        """What a later run needs to carry on, for `np.savez`: faults, and each background's edges.

        A fault that begins after the latest result is left for that run to find, and to date.
        """
        return self.health.state(self.health.cameras if self._faulty is None else self._faulty)

    def restore(self, state: Mapping[str, np.ndarray], same_model: bool = True) -> None:
        """Makes the next stream carry on from a `state`. Another model has yet to show that it fits."""
        self.health, self._used, self._faulty = SiteHealth(self.inner), False, None
        self.health.restore(state, same_model)

    def _corrected(self, usable: Instant, used: Set[str], people: People) -> People:
        """An instant is located again if a camera's state has changed since its people were found."""
        return people if usable.images.keys() == used else self.inner(usable)
