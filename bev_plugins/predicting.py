"""The work of `predict`: an inferencer's results go to a folder, carrying on from what that holds."""

import hashlib
import logging
import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from .errors import InputError
from .files import size_of
from .footage import CameraEvent
from .frames import FrameRanges
from .inferencer import DETECTOR, BEVInferencer
from .locating.locator import without
from .outputs.camera_events import EVENTS, NOT_RUNNING
from .outputs.folder import DAYS, PEOPLE, RECORD, START_AGAIN, VIDEO, PredictionFolder
from .outputs.folder_writer import FolderWriter
from .outputs.record import NAMES, Record, Settings
from .outputs.recovery import Remains, load_arrays, save_arrays
from .people import HEADER
from .pipeline import Output, Result, write
from .scene import Scene, read_scene
from .scene.known_sizes import load_known_sizes, save_known_sizes
from .visualization.growing_video import index_video

CHECKPOINT_PERIOD = 60.0  # seconds, after which the totals are saved and summarised again


@dataclass(frozen=True)
class Command:
    """The arguments of `predict`. `extras` are any of "video", "heatmap" and "zones"."""

    model: str
    scene: Path
    frames: FrameRanges | None = None
    rate: float | None = None
    cameras: list[str] | None = None
    threshold: float | None = None
    detector: str | None = None
    extras: Collection[str] = ()
    overwrite: bool = False


class Prediction:
    """Loads the model, and refuses a folder whose results it must not touch. Pass `results` to `write`.

    Attributes:
        total: How many frames of a recording are left to do. None for live cameras.
    """

    def __init__(self, command: Command, folder: PredictionFolder) -> None:
        self._command, self._folder = command, folder
        if not command.overwrite and not (folder.path / RECORD).exists():
            folder.read_record()  # a folder that cannot be carried on is refused before the model loads
        carries_on = not command.overwrite and (folder.path / RECORD).exists()
        sizes = load_known_sizes(folder.known_sizes) if carries_on else None
        self.scene = scene = read_scene(command.scene, command.cameras, lenient=True, known_sizes=sizes)
        self._inferencer = inferencer = BEVInferencer(
            command.model,
            scene,
            cameras=command.cameras,
            threshold=command.threshold,
            detector=command.detector,
        )
        self._rate = inferencer.rate if command.rate is None else command.rate
        chosen = scene.footage.choose(command.frames, self._rate) if scene.spans else None
        if "zones" in command.extras and not scene.zones:
            raise InputError(
                f"{scene.path} has no zones. Add some, as in zones: {{door: [[0, 0], [2, 0], [2, 1]]}}."
            )
        if _same_file(folder.path / PEOPLE, scene.labels):
            raise InputError(
                f"{folder.path / PEOPLE} is the label file of {scene.path}. Choose another --out."
            )

        self._settings = _settings(command, scene, self._rate)
        folder.lock()
        record = None if command.overwrite else folder.read_record()
        if record and not record.settings.live and not (folder.path / PEOPLE).exists():
            record = None  # deleted, to start again
        self._earlier = (record, self._take_up(record)) if record else None
        after = self._earlier[1].after if self._earlier else -1
        self.total = None if chosen is None else sum(frame > after for frame in chosen)

    def results(self) -> Iterator[Result]:
        """Those of the frames that are left to do, unseen ones included."""
        try:
            if self._earlier:
                yield from self._carried_on(*self._earlier)
            else:
                yield from self._inferencer.stream(self._command.frames, self._rate, unseen=True)
        except InputError:
            if not self._settings.live:
                self._folder.refused.touch()
            raise

    def write(self, results: Iterable[Result], further: Iterable[Output] = ()) -> int:
        """Returns how many there were. The `further` outputs get each one after the files have.

        The folder changes only once there is a first result. It stays unfinished unless the results end.
        """
        folder, coming = self._folder, iter(results)
        first = next(coming, None)
        if first is None and self._earlier and folder.is_finished:
            return 0
        record, remains = self._earlier or self._begin(first)
        with FolderWriter(folder, record, remains, self.scene, self._settings) as writer:
            if not self._settings.live:
                writer.redraw(self._command.frames, self._rate)
            told = map(writer.add, chain([] if first is None else [first], coming))
            count = write(told, [self._saving(writer), *further])
        if size_of(folder.path / PEOPLE) <= len(HEADER) and not (folder.path / DAYS).exists():
            raise InputError(f"{self.scene.path} gave no usable pictures. {folder.path / EVENTS} says why.")
        if not self._settings.live and size_of(folder.path / VIDEO):
            index_video(folder.path / VIDEO)
        folder.finish()
        return count

    def _carried_on(self, record: Record, remains: Remains) -> Iterator[Result]:
        inferencer, frames, rate = self._inferencer, self._command.frames, self._rate
        if self._folder.refused.exists():
            # A verdict on the calibration rests on the frames that are done, and must not be got round.
            for _ in takewhile(lambda each: each.frame <= remains.after, inferencer.stream(frames, rate)):
                pass
            self._folder.refused.unlink()
        same_model = not {"weights", "detector"} & {*self._settings.differences(record.settings)}
        state = load_arrays(self._folder.locator_state)
        try:
            inferencer.locator.restore(state, same_model)
        except KeyError, ValueError:  # from another version, which must not keep a service down
            inferencer.locator.restore({})
        if self.total:
            self._catch_up(state, remains.after)
        tracker = inferencer.new_tracker()
        recent = [(each.positions, each.time, each.scores, np.asarray(each.ids)) for each in remains.recent]
        tracker.carry_on(recent, remains.last_id)
        after = math.floor(remains.after * (self.scene.fps / record.fps))
        results = inferencer.stream(frames, rate, after=after, unseen=True, tracker=tracker)
        if self._settings.live and (first := next(results, None)) is not None:
            yield from (self._gap(record, remains, first), first)
        yield from results

    def _catch_up(self, state: dict[str, np.ndarray], after: int) -> None:
        """Gives a recording's locator what it had learnt by that frame, so that no row depends on a break."""
        locator, state = self._inferencer.locator, state if state.get("frame", math.inf) <= after else {}
        saved = int(state.get("frame", -1))
        with closing(self.scene.footage.instants(self._command.frames, self._rate, after=saved)) as instants:
            since = takewhile(lambda each: each.frame <= after, instants if saved < after else ())
            locator.inner.carry_on(state, (without(each, locator.health.left_out) for each in since))

    def _begin(self, first: Result | None) -> tuple[Record, Remains]:
        if first is None:
            raise InputError(f"{self.scene.path} gave no pictures. Check its sources.")
        self._folder.set_aside()
        footage = self.scene.footage
        record = Record(
            start=footage.start,
            fps=footage.fps,
            first_frame=first.frame,
            settings=self._settings,
            samples=footage.samples(),
        )
        self._folder.forget()
        return record, Remains(self._folder, record)

    def _take_up(self, record: Record) -> Remains:
        folder, footage = self._folder, self.scene.footage
        differing = [NAMES[key] for key in self._settings.conflicts(record.settings)]
        if not differing and not self._settings.live and record.start != footage.start:
            differing = ["the start time"]
        if not differing and footage.samples(record.samples) != record.samples:
            differing = [NAMES["recordings"]]
        if differing:
            raise InputError(
                f"The prediction in {folder.path} differs in {', '.join(differing)}. {START_AGAIN}"
            )
        remains = Remains(folder, record)
        footage.start = record.start
        if not folder.is_finished:
            logging.getLogger("bev_plugins").warning(
                f"Carrying on in {folder.path} after frame {remains.after}."
            )
        return remains

    def _gap(self, record: Record, remains: Remains, first: Result) -> Result:
        """An unseen instant where a live run stopped."""
        frame = min(remains.after + 1, math.ceil(first.time * record.fps - 1e-3) - 1)
        event = CameraEvent(frame / record.fps, "", "unseen", NOT_RUNNING)
        clock = record.clock(event.time)
        people = replace(
            first.people[:0], frame=frame, time=event.time, duration=0.0, seen=False, clock=clock
        )
        return Result(people, {}, (event,))

    @contextmanager
    def _saving(self, writer: FolderWriter) -> Iterator[Callable[[Result], None]]:
        """Keeps what a restart needs, at each event and each minute. It is never ahead of the rows."""
        folder, locator, due = self._folder, self._inferencer.locator, time.monotonic() + CHECKPOINT_PERIOD
        learnt: dict[str, np.ndarray] = {}  # by the last result, as a stop may come in the middle of the next

        def save() -> None:
            save_arrays(folder.locator_state, locator.state() | learnt)
            save_known_sizes(folder.known_sizes, self.scene.known_sizes)

        def take(result: Result) -> None:
            nonlocal due
            learnt.update(locator.learnt, frame=np.array(result.frame))
            if is_due := time.monotonic() > due:
                due = time.monotonic() + CHECKPOINT_PERIOD
            if is_due or result.events:
                writer.save(summarise=is_due)
                save()

        save_known_sizes(folder.known_sizes, self.scene.known_sizes)
        yield take
        save()


def _settings(command: Command, scene: Scene, rate: float | None) -> Settings:
    ranges = command.frames.ranges if command.frames else ()
    return Settings(
        model=DETECTOR if command.model == DETECTOR else str(Path(command.model).absolute()),
        weights=DETECTOR if command.model == DETECTOR else _content(command.model),
        detector=command.detector and _content(command.detector),
        threshold=command.threshold,
        frames=",".join(f"{each.start}:{each.stop}:{each.step}" for each in ranges) or None,
        rate=rate,
        fps=None if scene.spans else scene.fps,
        extras=sorted(command.extras),
        scene=str(scene.path.absolute()),
        live=not scene.spans,
        cameras=sorted(scene.calibrations),
        calibrations={
            each.name: each.fingerprint for each in scene.cameras if each.name in scene.footage.sizes
        },
        recordings={
            name: f"{scene.footage.fingerprints[name]} from {first:.3f} s at {scene.fps:g} fps"
            for name, (first, _) in scene.spans.items()
        },
        ground=(scene.ground.x, scene.ground.y),
        tracker=scene.tracker,
        zones={name: corners.tolist() for name, corners in scene.zones.items() if command.extras},
    )


def _content(name: str) -> str:
    """A digest if it names a file, which may then be moved; or else the name."""
    if not (path := Path(name).expanduser()).is_file():
        return name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
