"""footage -> locator -> tracker -> outputs. Each stage is passed in, and knows nothing of the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np

from .footage import CameraEvent, Instant
from .footage.instant import Durations
from .locating import Locator
from .people import People
from .tracking import UNCONFIRMED
from .visualization.minimap import Minimap, draw_tracks


@dataclass(frozen=True, eq=False)
class Result:
    """An instant's `people`, whose attributes it has too, and its (H, W, 3) uint8 RGB `images` by camera.

    `events` are what has happened to the cameras since the result before.
    """

    people: People
    images: Mapping[str, np.ndarray] = field(repr=False)
    events: tuple[CameraEvent, ...] = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "people"), name)

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, which: int | slice | np.ndarray) -> Self:
        return replace(self, people=self.people[which])

    def draw(self, minimap: Minimap | None = None) -> np.ndarray:
        """The views beside a map, as (H, W, 3) uint8 RGB. People are numbered by id, or else by row.

        For trails, pass the same `minimap` for one frame after another.
        """
        return draw_tracks(self.people, self.images, minimap or Minimap.beside(self.cameras, self.ground))


class Tracker(Protocol):
    """It may also offer `latest_velocities`, as `PointTracker` does."""

    def update(self, positions: np.ndarray, time: float, scores: np.ndarray) -> np.ndarray:
        """(N,) ids for one instant's (N, 2) metres; -1 for a person who has none yet."""


Output = AbstractContextManager[Callable[[Result], Any]]  # yields a function that takes each result


def follow(instants: Iterable[Instant], locator: Locator, tracker: Tracker) -> Iterator[Result]:
    """The tracked people of one instant after another. The tracker is not told of those that are unseen.

    An instant that has no `duration` gets the time since the one before, pauses apart.
    """
    durations = Durations(0.0)
    for instant, people in locator.stream(instants):
        duration = people.duration or durations.add(people.time, people.seen)
        ids, velocities = np.full(len(people), UNCONFIRMED), np.full((len(people), 2), np.nan)
        if people.seen:
            ids = np.asarray(tracker.update(people.positions, people.time, people.scores))
            velocities = getattr(tracker, "latest_velocities", velocities)
        tracked = replace(people, ids=ids, velocities=velocities, duration=duration)
        yield Result(tracked, instant.images, instant.events)


def only_seen(results: Iterable[Result]) -> Iterator[Result]:
    """Leaves out the unseen ones, whose events go to the next."""
    events: tuple[CameraEvent, ...] = ()
    for result in results:
        events += result.events
        if result.seen:
            yield replace(result, events=events)
            events = ()


def write(results: Iterable[Result], outputs: Iterable[Output]) -> int:
    """Gives each result to each output, and returns how many there were.

    The outputs open at the first result. Whatever stops the results, they close with what they have so far.
    """
    opened, count = ExitStack(), 0
    try:
        for count, result in enumerate(results, 1):
            if count == 1:
                takers = [opened.enter_context(output) for output in outputs]
            for take in takers:
                take(result)
    finally:
        opened.close()
    return count
