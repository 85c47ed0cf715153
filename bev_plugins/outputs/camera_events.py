"""camera_events.csv, which tells each change once, however often the run is restarted."""

import csv
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..footage import CameraEvent
from ..pipeline import Result
from .cells import Clock, clock_cell, text_cell

EVENTS, EVENTS_HEADER = "camera_events.csv", "time,camera,event,clock,detail\n"
GOOD_NEWS = ("recovered", "seen")
NOT_RUNNING = "The prediction was not running."  # why the site is unseen before a restart


def event_rows(events: Iterable[CameraEvent], clock: Clock | None) -> str:
    def cell(text: str) -> str:
        return text and text_cell(text)

    return "".join(
        f"{time:.3f},{cell(camera)},{event},{clock_cell(clock, time)},{cell(' '.join(detail.split()))}\n"
        for time, camera, event, detail in events
    )


class EventHistory:
    """What the file has told so far, beginning with the events that are `standing` when it is new.

    Attributes:
        size: The bytes of the whole rows that it had.
        faults: By camera, or "" for the site, those that have not ended.
        seen_again: The seconds, to three decimals, at which the site's unseen stretches ended.
        time: That of the latest event, in seconds.
    """

    def __init__(self, path: Path, standing: Iterable[CameraEvent]) -> None:
        content = path.read_bytes().partition(b"\0")[0] if path.exists() else b""
        self.size, self.time = content.rfind(b"\n") + 1, float("-inf")
        self.faults: dict[str, CameraEvent] = {}
        self._recent: deque[tuple[float, str, str]] = deque(maxlen=200)
        told = list(_parse(content[: self.size]) if self.size else standing)
        self._note(told)
        self.seen_again = {each.time for each in told if each.event == "seen"}
        self._inherited = dict(self.faults)  # those whose end the new run cannot know to report

    def news(self, result: Result) -> tuple[CameraEvent, ...]:
        """The result's events that are not told yet, and the end of any fault from before the restart."""
        events = []
        for each in result.events:
            inherited = self._inherited.get(each.camera)
            if _key(each) not in self._recent and not (inherited and inherited.event == each.event):
                events.append(each)
                if each.detail == NOT_RUNNING:
                    self._inherited[""] = each._replace(time=round(each.time, 3))
                elif _concerns_sight(each):
                    self._inherited.pop(each.camera, None)
        for name, fault in list(self._inherited.items()):
            if result.seen and (not name or name in result.images) and round(result.time, 3) >= fault.time:
                ending = ("recovered", "It is in use again.") if name else ("seen", "A camera can see again.")
                events.append(CameraEvent(result.time, name, *ending))
                del self._inherited[name]
        self._note(events)
        return tuple(events)

    def _note(self, events: Iterable[CameraEvent]) -> None:
        for each in events:
            self._recent.append(_key(each))
            self.time = max(self.time, each.time)
            if not _concerns_sight(each):
                continue
            if each.event in GOOD_NEWS:
                self.faults.pop(each.camera, None)
            else:
                self.faults[each.camera] = each


def _concerns_sight(event: CameraEvent) -> bool:
    """Whether it begins or ends a time in which a camera, or the whole site, could not see."""
    return event.event != "resized" if event.camera else event.event in ("unseen", "seen")


def _key(event: CameraEvent) -> tuple[float, str, str]:
    return round(event.time, 3), event.camera, event.event


def _parse(content: bytes) -> Iterable[CameraEvent]:
    for row in csv.reader(content.decode(errors="replace").splitlines(keepends=True)):
        with suppress(ValueError):  # the header, or a note of the user's
            time, camera, event, _, detail = row
            is_guarded = text_cell(camera[1:]) == '"' + camera.replace('"', '""') + '"'
            yield CameraEvent(float(time), camera[is_guarded:], event, detail)
