"""A recording's results, held back while a camera is in doubt, so that a verdict covers them too."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ..footage import Footage, Instant
from ..people import People
from .camera import EXPOSURES, Fault

LONGEST = 30.0  # seconds of footage
MOST_BYTES = 256e6  # of pictures; any more are read from the footage again


@dataclass
class Judged:
    """An instant with all its pictures, the people found by the cameras `used`, and what was wrong then.

    `learnt` is the locator's state after it.
    """

    instant: Instant
    used: frozenset[str]
    people: People
    faults: dict[str, Fault]
    misfit: str
    learnt: dict[str, np.ndarray]


class Backlog:
    """Without `footage`, and for pictures that are not from a recording, it holds nothing."""

    def __init__(self, footage: Footage | None) -> None:
        self._footage, self._bytes = footage, 0
        self._held: list[Judged] = []
        self._dropped: list[int] = []  # the frames whose pictures are not held

    def add(self, latest: Judged, in_doubt: bool) -> Iterator[Judged]:
        """Gives those that need wait no longer, in order."""
        instant, held = latest.instant, self._held
        for name, fault in latest.faults.items() if held else ():
            if name not in held[-1].faults and fault.event not in EXPOSURES:
                dated = fault._replace(detail=f"{fault.detail} That became clear at {instant.time:.1f} s.")
                for each in held:
                    if each.instant.time >= fault.since:
                        each.faults.setdefault(name, dated)
        held.append(latest)
        may_wait = self._footage and instant.origins and instant.time - held[0].instant.time < LONGEST
        if not (in_doubt and may_wait):
            yield from self.release()
            return
        self._bytes += sum(image.nbytes for image in instant.images.values())
        if self._bytes > MOST_BYTES:
            latest.instant = replace(instant, images={})
            self._dropped.append(instant.frame)

    def release(self) -> Iterator[Judged]:
        held, dropped = self._held, self._dropped
        self._held, self._dropped, self._bytes = [], [], 0
        if not (dropped and self._footage):
            yield from held
            return
        with closing(self._footage.pictures(dropped)) as pictures:
            for each in held:
                again = each.instant.frame in dropped
                yield replace(each, instant=replace(each.instant, images=next(pictures))) if again else each
