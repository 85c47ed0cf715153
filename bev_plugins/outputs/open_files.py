"""The open files of a prediction, or of one day of a live one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ..files import GrowingFile, growing_file, size_of, sync
from ..geometry import Ground
from ..images import write_image
from ..people import HEADER, People, people_rows
from ..pipeline import Result
from ..visualization.growing_video import GrowingVideo
from ..visualization.occupancy import Occupancy
from ..visualization.video import drawing_into
from .camera_events import EVENTS, EVENTS_HEADER, event_rows
from .folder import HEATMAP, PEOPLE, VIDEO, PredictionFolder
from .record import Handover, Record
from .recovery import Checkpoint, Remains
from .zone_tables import ZONE_FILES, open_zone_tables


class OpenFiles:
    """Made by `open_files`. `frame` is the last that they have, and `video_end` the video's last second."""

    def __init__(
        self, stack: ExitStack, folder: PredictionFolder, record: Record, remains: Remains, y_down: bool
    ) -> None:
        path, settings, saved = folder.path, record.settings, remains.checkpoint
        self._folder, self._record, self._y_down = folder, record, y_down
        self.frame, self._last_id, self._begun = remains.after, remains.last_id, remains.begun
        self._is_whole, self._outlines = True, [np.array(corners) for corners in settings.zones.values()]
        if remains.has_stray_rows:
            folder.copy_aside([PEOPLE])
        self._people = stack.enter_context(growing_file(path / PEOPLE, HEADER, remains.size))
        header = EVENTS_HEADER + event_rows(record.handover.faults, record.known_clock)
        self._events = stack.enter_context(growing_file(path / EVENTS, header, remains.events.size))

        self._zones, self._occupancy = None, Occupancy(Ground(*settings.ground))
        self._occupancy.person_seconds += saved.person_seconds
        if remains.is_stale:
            folder.copy_aside((*ZONE_FILES, HEATMAP))  # people.csv may no longer hold all that they do
        if (polygons := settings.zones if "zones" in settings.extras else {}) or saved.zones:
            tables = open_zone_tables(path, polygons, record.known_clock, saved.zones, saved.sizes)
            self._zones = stack.enter_context(tables)
        for people in remains.since_checkpoint():
            self._total(people)

        self._draw, self.video_end = None, np.inf
        if "video" in settings.extras:
            video = stack.enter_context(
                GrowingVideo(path / VIDEO, record.fps, record.first_frame / record.fps)
            )
            self._draw, self.video_end = drawing_into(video, self._outlines), video.end
        sync(path)

    def add(self, result: Result) -> None:
        self._is_whole, people = False, result.people
        if result.events:
            self._events(event_rows(result.events, self._record.known_clock))
            self._events.sync()
        begun, self._begun = self._begun, None
        if begun is None or begun.frame != people.frame:
            self._people(people_rows(people))
        elif len(people) > len(begun):
            self._people(people_rows(people[len(begun) :]))
        self._total(people)
        if begun is not None:
            self._note_ids(begun)
        self.frame, self._is_whole = people.frame, True
        self.draw(people, result.images)

    def disturbed(self) -> Path | None:
        """A table that another program has changed or removed, so that rows written now could be lost."""
        tables = (self._people, self._events, *(self._zones.files if self._zones else ()))
        return next((each.path for each in tables if size_of(each.path) != each.size), None)

    def draw(self, people: People, images: Mapping[str, np.ndarray]) -> None:
        if self._draw:
            self._draw(people, images)

    def save(self, is_closed: bool = False) -> None:
        """Leaves a checkpoint, unless the last frame failed part of the way."""
        if not self._is_whole:
            return
        self._events.sync()
        files: tuple[GrowingFile, ...] = (self._people, *(self._zones.files if self._zones else ()))
        for file in files:
            file.sync()
        Checkpoint(
            frame=self.frame,
            last_id=self._last_id,
            zones=self._zones.totals if self._zones else {},
            sizes={file.path.name: file.size for file in files},
            is_closed=is_closed,
            person_seconds=self._occupancy.person_seconds
            if self._occupancy.person_seconds.any()
            else np.zeros(()),
        ).save(self._folder.checkpoint)

    def summarise(self) -> None:
        """Brings zones.csv and the heatmap up to date."""
        if self._zones:
            self._zones.summarise()
        if "heatmap" in self._record.settings.extras:
            write_image(self._folder.path / HEATMAP, self._occupancy.draw(self._y_down, self._outlines))
            sync(self._folder.path / HEATMAP)

    def hand_over(self, time: float) -> Handover:
        """Gives up the visits that can go on at `time` seconds: each is written once, in the day it ends."""
        self.save()
        self._is_whole = False  # until the files have moved, the checkpoint must keep those visits
        return Handover(last_id=self._last_id, zones=self._zones.hand_over(time) if self._zones else {})

    def _total(self, people: People) -> None:
        self._note_ids(people)
        if self._zones:
            self._zones.add(people)
        if "heatmap" in self._record.settings.extras:
            self._occupancy.add(people.positions.round(3), people.duration)

    def _note_ids(self, people: People) -> None:
        assert people.ids is not None
        self._last_id = int(people.ids.max(initial=self._last_id))


@contextmanager
def open_files(
    folder: PredictionFolder, record: Record, remains: Remains, y_down: bool
) -> Iterator[OpenFiles]:
    """Cuts off torn ends, and makes the files agree with people.csv. `y_down` is the heatmap's."""
    with ExitStack() as stack:
        files = OpenFiles(stack, folder, record, remains, y_down)
        files.save()
        yield files
        files.save(is_closed=True)
        files.summarise()
