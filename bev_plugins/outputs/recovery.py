"""Where a stopped prediction had got to. Nothing here changes a result.

people.csv is the truth. The zone tables and the heatmap follow from it, so they go back to a checkpoint and
take in the frames that came after. A checkpoint that is old, or lost, costs only time.
"""

import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ..errors import InputError
from ..files import replacing, size_of
from ..footage.instant import Durations
from ..people import People, written_row
from .camera_events import EVENTS, EventHistory
from .folder import PEOPLE, START_AGAIN, PredictionFolder
from .record import Record
from .zone_tables import ZoneTotals

LOOK_BACK = 2**19  # bytes of people.csv: several seconds of the densest crowd
RECENT_FRAMES = 1000
UNSAVED_IDS = 1000  # skipped after a live run is killed, which may have published ids that no file holds


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with replacing(path, durably=True) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """Empty if the file is missing or damaged."""
    with suppress(FileNotFoundError, ValueError, EOFError, BadZipFile, zlib.error), path.open("rb") as file:
        return dict(np.load(file))
    return {}


class Checkpoint(BaseModel):
    """The totals after `frame`, when the growing tables had these `sizes` in bytes."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    frame: int
    last_id: int
    zones: dict[str, ZoneTotals]
    sizes: dict[str, int] = {}
    is_closed: bool = False
    person_seconds: np.ndarray = Field(default=np.zeros(()), exclude=True)  # the heatmap's

    def save(self, path: Path) -> None:
        save_arrays(path, {"json": np.array(self.model_dump_json()), "person_seconds": self.person_seconds})

    @classmethod
    def load(cls, path: Path) -> Self | None:
        with suppress(KeyError, ValueError):
            arrays = load_arrays(path)
            checkpoint = cls.model_validate_json(str(arrays["json"]))
            return checkpoint.model_copy(update={"person_seconds": arrays["person_seconds"]})
        return None


class Remains:
    """What a folder holds of the prediction that `record` describes. A new one has nothing.

    Attributes:
        checkpoint: The last one, or else the beginning. It `is_stale` if a table has lost rows that it had.
        after: The last frame that is done.
        last_id: The highest that can have been given.
        size: The bytes of people.csv's whole rows.
        has_stray_rows: Whether more rows follow a hole after those, as a power cut can leave.
        recent: The last frames that are done.
        begun: The rows of a recording's next frame, which may be only some of them.
    """

    def __init__(self, folder: PredictionFolder, record: Record) -> None:
        self._path, self._fps, is_live = folder.path / PEOPLE, record.fps, record.settings.live
        self.events = EventHistory(folder.path / EVENTS, record.handover.faults)
        handover = record.handover
        first = Checkpoint(frame=record.first_frame - 1, last_id=handover.last_id, zones=handover.zones)
        saved = Checkpoint.load(folder.checkpoint) or first
        self.is_stale = not all(_ends_a_row(folder.path / name, size) for name, size in saved.sizes.items())
        self.checkpoint = first if self.is_stale else saved
        self._from = max(0, self.checkpoint.sizes.get(PEOPLE, 0) - LOOK_BACK)

        self.recent: deque[People] = deque(maxlen=RECENT_FRAMES)
        self.size = 0
        self.last_id = earlier_id = (saved if is_live else self.checkpoint).last_id
        for people, end in self._frames():
            self.size = end
            if people is not None:
                self.recent.append(people)
                earlier_id, self.last_id = (
                    self.last_id,
                    int(np.max(np.asarray(people.ids), initial=self.last_id)),
                )
        self.has_stray_rows = self.size < size_of(self._path) and b"\n" in _read_from(self._path, self.size)
        self.after = max(self.checkpoint.frame, self.recent[-1].frame if self.recent else -1)
        self.begun: People | None = None
        was_cut_short = not folder.is_finished or self.size < size_of(self._path)
        if is_live:
            self.after = int(max(self.after, saved.frame, self.events.time * record.fps + 0.5))
            self.last_id += 0 if saved.is_closed or not self._path.exists() else UNSAVED_IDS
        elif was_cut_short and self.after > self.checkpoint.frame and len(self.recent[-1]):
            self.begun = self.recent.pop()
            self.after, self.last_id = self.begun.frame - 1, earlier_id

    def since_checkpoint(self) -> Iterator[People]:
        """The frames that are done but not in its totals, each with the duration that the footage gave it."""
        durations = Durations(1 / self._fps)
        for people, _ in self._frames():
            if people is not None and people.frame <= self.after:
                if round(people.time, 3) in self.events.seen_again:
                    durations.add(people.time, seen=False)
                duration = durations.add(people.time)
                if people.frame > self.checkpoint.frame:
                    yield replace(people, duration=duration)

    def _frames(self) -> Iterator[tuple[People | None, int]]:
        """The header as None, then each frame, with the byte at which it ends. Stops at a torn end."""
        if not (size := size_of(self._path)):
            return
        with self._path.open("rb") as file:
            file.seek(self._from)
            line = file.readline()  # the header, or the end of a row
            if b"\0" in line or not line.endswith(b"\n"):
                return
            yield None, (end := file.tell())
            frame, rows = -1, list[tuple[float, ...]]()
            for line in file:
                row = written_row(line)
                if row is None or row[0] < frame:
                    if b"\0" in line or end + len(line) == size:
                        break
                    raise InputError(f"{self._path} was edited after frame {frame}. {START_AGAIN}")
                if row[0] != frame and frame >= 0:
                    yield self._people(frame, rows), end
                    rows = []
                frame, end = row[0], end + len(line)
                rows += row[1]
            if frame >= 0:
                yield self._people(frame, rows), end

    def _people(self, frame: int, rows: list[tuple[float, ...]]) -> People:
        table = np.reshape(rows, (-1, 4))
        return People(table[:, 1:3], table[:, 3], table[:, 0].astype(np.int64), frame, frame / self._fps)


def _read_from(path: Path, start: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read()


def _ends_a_row(path: Path, size: int) -> bool:
    if not 0 < size <= size_of(path):
        return False
    with path.open("rb") as file:
        file.seek(size - 1)
        return file.read(1) == b"\n"
