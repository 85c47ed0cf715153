"""What is published. Each type of message has one shape, in seconds and metres."""

import json
import math
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from ...analysis.zones import Visit, ZoneVisits
from ...geometry import inside_regions
from ...people import People
from ...pipeline import Result
from ...tracking import UNCONFIRMED

PEOPLE, CAMERA_EVENT, ZONE_EVENT = "people", "camera_event", "zone_event"
NUMBERS = "x", "y", "vx", "vy", "score"


class Message(NamedTuple):
    type: str
    text: str  # one line of JSON


class Messages:
    """Follows one run's results, for (P, 2) zones by name."""

    def __init__(self, zones: Mapping[str, np.ndarray]) -> None:
        self._zones = zones
        self._visits = {name: ZoneVisits() for name in zones}
        self._latest = People(np.empty((0, 2)), np.empty(0))

    def of(self, result: Result) -> Iterator[Message]:
        """Its camera events, then its zone events, then its people."""
        self._latest = people = result.people
        ids = np.full(len(people), UNCONFIRMED) if people.ids is None else people.ids
        for event in result.events:
            yield self._message(
                CAMERA_EVENT, event.time, camera=event.camera or None, event=event.event, detail=event.detail
            )
        counts = {}
        for zone, corners in self._zones.items():
            inside = inside_regions(people.positions, [corners])
            counts[zone] = int(inside.sum()) if people.seen else None
            visits = self._visits[zone]
            yield from self._left(zone, visits.update(ids, inside, people.time))
            for track in sorted(each.track for each in visits.under_way if each.entered == people.time):
                yield self._message(ZONE_EVENT, people.time, zone=zone, id=track, event="entered", dwell=None)
        yield self._message(
            PEOPLE,
            people.time,
            frame=people.frame,
            seen=people.seen,
            cameras=list(result.images),
            people=_persons(people, ids) if people.seen else None,
            zones=counts,
        )

    def at_end(self) -> Iterator[Message]:
        for zone, visits in self._visits.items():
            yield from self._left(zone, visits.finish())

    def _left(self, zone: str, visits: list[Visit]) -> Iterator[Message]:
        for visit in visits:
            dwell = round(visit.seconds, 3)
            yield self._message(ZONE_EVENT, visit.left, zone=zone, id=visit.track, event="left", dwell=dwell)

    def _message(self, kind: str, time: float, **fields: Any) -> Message:
        now = self._latest.clock
        clock = now and (now + timedelta(seconds=time - self._latest.time)).isoformat(timespec="milliseconds")
        content = {"type": kind, "time": round(time, 3), "clock": clock, **fields}
        return Message(kind, json.dumps(content, separators=(",", ":"), allow_nan=False))


def _persons(people: People, ids: np.ndarray) -> list[dict[str, float | None]]:
    velocities = np.full((len(people), 2), np.nan) if people.velocities is None else people.velocities
    rows = np.column_stack([people.positions, velocities, people.scores]).round(3).tolist()
    return [
        {
            "id": None if track == UNCONFIRMED else track,
            **{key: None if math.isnan(value) else value for key, value in zip(NUMBERS, row, strict=True)},
        }
        for track, row in zip(ids.tolist(), rows, strict=True)
    ]
