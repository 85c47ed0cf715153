"""From results to a prediction's folder: where it left off, and one day after another."""

import logging
import math
from collections.abc import Container
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..locating.locator import UNSEEN
from ..pipeline import Result
from ..scene import Scene
from .folder import PredictionFolder
from .open_files import open_files
from .record import NAMES, Change, Record, Settings
from .recovery import Remains


class FolderWriter:
    """Adds to the files that `record` describes. New `settings` apply from the first frame after the gap."""

    def __init__(
        self, folder: PredictionFolder, record: Record, remains: Remains, scene: Scene, settings: Settings
    ) -> None:
        self._folder, self._scene, self._stack = folder, scene, ExitStack()
        self._record, self._remains, self._events = record, remains, remains.events
        self._settings, self._gap = settings, (remains.after + 1) / record.fps

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.callback(self._stack.close)
            self._folder.begin()
            self._open(self._record, self._remains)
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, result: Result) -> Result:
        """Returns it with the events as they were written."""
        if path := self._files.disturbed():
            self._take_back(path)
        if self._record.follow_clock(result.time, result.clock):
            self._folder.write_record(self._record)
        if self._settings != self._record.settings and (result.seen or result.time > self._gap):
            self._change(result)
        if self._record.day(result.time) != self._day:
            self._roll_over(result, self._record.settings)
        result = replace(result, events=self._events.news(result))
        self._files.add(result)
        return result

    def save(self, summarise: bool) -> None:
        """Makes the rows so far, and their totals, outlast a power cut."""
        self._files.save()
        if summarise:
            self._files.summarise()

    def redraw(self, frames: Container[int] | None, rate: float | None) -> None:
        """Gives a recording's video the last pictures, which a kill cost it."""
        recent, scene = {people.frame: people for people in self._remains.recent}, self._scene
        drawn = max(self._files.video_end * self._record.fps, min(recent, default=math.inf) - 1)
        if drawn >= self._remains.after:
            return
        with closing(scene.footage.instants(frames, rate, after=math.floor(drawn), unseen=True)) as instants:
            for instant in takewhile(lambda each: each.frame <= self._remains.after, instants):
                people = recent.get(instant.frame, replace(UNSEEN, time=instant.time))
                self._files.draw(replace(people, cameras=scene.cameras, ground=scene.ground), instant.images)

    def _open(self, record: Record, remains: Remains) -> None:
        self._folder.write_record(record)
        y_down = any(camera.is_reflected for camera in self._scene.cameras)
        self._files = self._stack.enter_context(open_files(self._folder, record, remains, y_down))
        self._record, self._day = record, record.day(record.first_frame / record.fps)

    def _take_back(self, path: Path) -> None:
        """A recording stops, as its next run can make the missing rows again. A live run must not."""
        if not self._settings.live:
            raise InputError(f"{path} was changed by another program. The same command carries on.")
        logging.getLogger("bev_plugins").warning(
            f"{path} was changed by another program. It is opened again."
        )
        self._stack.close()
        self._folder.begin()
        self._reopen(self._record)

    def _change(self, result: Result) -> None:
        changed = self._settings.differences(self._record.settings)
        names = [NAMES[key] for key in changed]
        if names:
            logging.getLogger("bev_plugins").warning(f"Changed since the last run: {', '.join(names)}.")
        is_other_grid = "ground" in changed or self._scene.fps != self._record.fps
        if is_other_grid or self._record.day(result.time) != self._day:
            self._roll_over(result, self._settings)
        else:
            changes = self._record.changes + [Change(time=result.time, changed=names)] * bool(names)
            self._stack.close()
            self._reopen(self._record.model_copy(update={"settings": self._settings, "changes": changes}))

    def _roll_over(self, result: Result, settings: Settings) -> None:
        """The new files begin with the faults that stand, so that each day can be read alone."""
        handover = self._files.hand_over(result.time)
        begins = max(self._record.midnight_before(result.time), (self._files.frame + 1) / self._record.fps)
        faults = self._events.faults.values()
        handover.faults = [fault._replace(time=min(begins, result.time)) for fault in faults]
        new = {"first_frame": result.frame, "settings": settings, "changes": [], "handover": handover}
        record = self._record.model_copy(update=new | {"fps": settings.fps or self._record.fps})
        self._stack.close()
        self._folder.roll_over(str(self._day), record)
        self._reopen(record)

    def _reopen(self, record: Record) -> None:
        self._open(record, Remains(self._folder, record))
