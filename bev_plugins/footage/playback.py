"""From each camera's pictures to instants."""

import logging
import time
from collections import deque
from collections.abc import Container, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..frames import FrameRanges
from ..limits import FRAME_RATES, LONGEST_UNSEEN
from .addresses import Address
from .clock import durations
from .decoding import to_image
from .events import CameraEvent
from .recording import Decoded, Recording, of_size
from .stream import Arrival, Stream

STALE = 0.3  # seconds after which a live picture is not used, or two frames if that is longer
START_UP = 10.0  # seconds to wait for every live camera's first picture
PATIENCE = 30.0  # seconds without any live picture, after which the footage has ended


class Origin(NamedTuple):
    """Which picture of which recording, whatever the scene, its rate and its offsets."""

    recording: str  # its fingerprint
    time: float  # seconds on its own clock


@dataclass(frozen=True, eq=False)
class Instant:
    """What the cameras show at `time` seconds.

    Attributes:
        images: (H, W, 3) uint8 RGB, for each camera that has a picture. With none, it is unseen.
        duration: The seconds of footage that it stands for: those since the instant before, pauses apart.
        origins: For each picture that is from a recording.
        events: What has happened to the cameras since the instant before.
        clock: The wall-clock time, where it is known.
        repeated: The cameras that have taken no new picture since the instant before, and show the same one.
    """

    frame: int
    time: float
    images: Mapping[str, np.ndarray] = field(repr=False)
    duration: float = 0.0
    origins: Mapping[str, Origin] = field(default_factory=dict, repr=False)
    events: tuple[CameraEvent, ...] = ()
    clock: datetime | None = None
    repeated: frozenset[str] = frozenset()


class Absences:
    """Reports each camera the first time that it has no picture."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def report(self, name: str, message: str) -> None:
        if name not in self._reported:
            self._reported.add(name)
            logging.getLogger("bev_plugins").warning(f"Camera '{name}' {message} Any others carry on.")

    def present(self, frame: int, pictures: Mapping[str, Decoded]) -> dict[str, np.ndarray]:
        for name, picture in pictures.items():
            if isinstance(picture, InputError):
                self.report(name, f"has no picture for frame {frame}. {picture}")
        return {name: picture for name, picture in pictures.items() if isinstance(picture, np.ndarray)}


class Footage:
    """Frame n is at n / `fps` seconds, and a camera's own time plus its offset is the common time.

    Attributes:
        sizes: Each camera's (H, W), by name.
        spans: The first and last second of each recording. Live streams have none.
        start: The wall-clock time of second 0, where it is known.
        absences: Knows which cameras have been reported as lost.
    """

    def __init__(
        self,
        sources: Mapping[str, Recording | Stream],
        offsets: Mapping[str, float],
        fps: float,
        absences: Absences,
    ) -> None:
        self.fps, self.absences, self._offsets = fps, absences, offsets
        self.start: datetime | None = None
        self.sizes = {name: each.size for name, each in sources.items()}
        self._recordings = {name: each for name, each in sources.items() if isinstance(each, Recording)}
        self._streams = {name: each for name, each in sources.items() if isinstance(each, Stream)}
        self.spans = {
            name: (float(each.times[0] + offsets[name]), float(each.times[-1] + offsets[name]))
            for name, each in self._recordings.items()
        }

    @cached_property
    def frames(self) -> Sequence[int]:
        """The frames, from 0 on, in which any camera took a picture."""
        for name in self._streams:
            raise InputError(f"Camera '{name}' is a live stream. Record it, and give the file.")
        taken = []
        for name, recording in self._recordings.items():
            near = np.floor((recording.times + self._offsets[name]) * self.fps + 0.5 + 1e-6)
            taken.append(near[(near >= 0) & (recording.nearest(self._own_times(near)[name], self.fps) >= 0)])
        frames = np.unique(np.concatenate(taken)).astype(np.int64)
        if not len(frames):
            raise InputError("Every recording ends before second 0. Correct the cameras' offsets.")
        unbroken = range(frames[0], frames[-1] + 1)
        return unbroken if len(unbroken) == len(frames) else tuple(frames.tolist())

    def choose(self, frames: Container[int] | None = None, rate: float | None = None) -> list[int]:
        """All frames or those among `frames`, thinned to about `rate` a second."""
        chosen = np.array([frame for frame in self.frames if frames is None or frame in frames], np.int64)
        if not len(chosen):
            raise InputError(
                f"No such frame is in the footage, which runs from {self.frames[0]} to {self.frames[-1]}."
            )
        return chosen[np.unique(chosen // self._step(rate), return_index=True)[1]].tolist()

    def instants(
        self,
        frames: Container[int] | None = None,
        rate: float | None = None,
        *,
        after: int = -1,
        unseen: bool = False,
    ) -> Generator[Instant, None, None]:
        """The instants that `choose` names, in order.

        Args:
            after: Leaves out the frames up to this one.
            unseen: Also gives those at which no camera has a picture.
        """
        with closing((self._watch if self._streams else self._play)(frames, rate)) as shots:
            for frame, pictures, duration in shots:
                images = self.absences.present(frame, pictures)
                if frame > after and (images or unseen):
                    yield Instant(frame, frame / self.fps, images, duration, self._origins(frame, images))

    @property
    def fingerprints(self) -> dict[str, str]:
        """Each recording's, by camera."""
        return {name: each.fingerprint for name, each in self._recordings.items()}

    def image_paths(self, frames: Sequence[int]) -> list[dict[str, str]]:
        """For each frame, by camera, the entry for `read_view_image` of the picture that `instants` gives."""
        paths: list[dict[str, str]] = [{} for _ in frames]
        for name in self.sizes:
            recording = self._recordings.get(name)
            if recording is None or isinstance(getattr(recording, "source", None), Address):
                raise InputError(f"Camera '{name}' is a stream. Record it, and give the file.")
            times = self._own_times(np.array(frames))[name]
            for found, index in zip(paths, recording.nearest(times, self.fps), strict=True):
                if index >= 0:
                    found[name] = recording.entry(index)
        return paths

    def _step(self, rate: float | None) -> int:
        if rate is not None and not rate >= FRAME_RATES[0]:
            raise InputError(f"The rate is {rate:g}. Make it at least {FRAME_RATES[0]:g} frames a second.")
        return max(1, round(self.fps / rate)) if rate else 1

    def _origins(self, frame: int, names: Container[str]) -> dict[str, Origin]:
        times = self._own_times(np.array([frame]))
        return {
            name: Origin(each.fingerprint, float(each.times[each.nearest(times[name], self.fps)[0]]))
            for name, each in self._recordings.items()
            if name in names
        }

    def _play(
        self, wanted: Container[int] | None, rate: float | None
    ) -> Generator[tuple[int, dict, float], None, None]:
        if wanted is not None and not any(frame in wanted for frame in self.frames):
            return
        frames = np.array(self.frames)
        chosen = np.searchsorted(frames, self.choose(wanted, rate))
        # A step between chosen frames is time spent, but neither a pause nor a jump to another stretch is.
        lengths = durations(frames / self.fps, 1 / self.fps, LONGEST_UNSEEN)
        lengths = durations(np.cumsum(lengths)[chosen], lengths[0], LONGEST_UNSEEN)
        with closing(play(self._recordings, self._own_times(frames[chosen]), self.fps)) as pictures:
            yield from zip(map(int, frames[chosen]), pictures, map(float, lengths), strict=True)

    def _watch(
        self, wanted: Container[int] | None, rate: float | None
    ) -> Generator[tuple[int, dict, float], None, None]:
        recent: deque[float] = deque(maxlen=8)
        with closing(watch(self._streams, self.fps, wanted, self._step(rate))) as shots:
            for frame, pictures in shots:
                recent.extend([(frame - 1) / self.fps] * (not recent) + [frame / self.fps])
                yield frame, pictures, float(durations(np.array(recent), 1 / self.fps, LONGEST_UNSEEN)[-1])

    def _own_times(self, frames: np.ndarray) -> dict[str, np.ndarray]:
        return {name: frames / self.fps - self._offsets[name] for name in self._recordings}


def play(
    recordings: Mapping[str, Recording], times: Mapping[str, np.ndarray], fps: float
) -> Generator[dict, None, None]:
    """Each camera's picture at each of its (T,) `times`. Threads decode one instant ahead."""
    with ExitStack() as stack:
        readers = {
            name: stack.enter_context(closing(_pictures(recording, times[name], fps)))
            for name, recording in recordings.items()
        }
        pool = stack.enter_context(ThreadPoolExecutor(len(readers)))
        coming = {name: pool.submit(next, reader, None) for name, reader in readers.items()}
        for _ in next(iter(times.values())):
            pictures = {name: future.result() for name, future in coming.items()}
            coming = {name: pool.submit(next, reader, None) for name, reader in readers.items()}
            yield pictures


def _pictures(recording: Recording, times: np.ndarray, fps: float) -> Generator[Decoded, None, None]:
    indices = recording.nearest(times, fps)
    with closing(recording.read(indices[indices >= 0])) as pictures:
        for index, moment in zip(indices, times, strict=True):
            yield next(pictures) if index >= 0 else recording.gap(moment)


def watch(
    streams: Mapping[str, Stream], fps: float, frames: Container[int] | None, step: int
) -> Generator[tuple[int, dict[str, Decoded]], None, None]:
    """The newest pictures, at most every `step` frames. Those that the caller is too slow for are lost."""
    last = max(each[-1] for each in frames.ranges) if isinstance(frames, FrameRanges) else np.inf
    last = max(frames, default=-1) if isinstance(frames, range | set | frozenset | list | tuple) else last
    with ExitStack() as stack:
        newest = {name: stack.enter_context(stream.watching()) for name, stream in streams.items()}
        deadline = time.monotonic() + START_UP
        while not all(newest.values()) and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(STALE)  # the first pictures have waited in a buffer
        start, frame, shown, due = time.monotonic(), 0, 0.0, 0
        while frame <= last:
            now, arrivals = time.monotonic(), {name: each[0] for name, each in newest.items() if each}
            latest = max((arrival.time for arrival in arrivals.values()), default=0.0)
            if now - max(latest, start) > PATIENCE:
                logging.getLogger("bev_plugins").warning(f"No picture for {PATIENCE:g} s: the footage ends.")
                return
            if latest > shown and (frames is None or frame in frames):
                shown, due = latest, frame + step
                yield frame, {name: _fresh(each, arrivals.get(name), now) for name, each in streams.items()}
            frame = max(frame + 1, due, int((time.monotonic() - start) * fps))
            time.sleep(max(0.0, start + frame / fps - time.monotonic()))


def _fresh(stream: Stream, arrival: Arrival | None, now: float) -> Decoded:
    if arrival is None or now - arrival.time > max(STALE, 2 / stream.rate):
        return InputError("Its stream has dropped out, and is being reconnected.")
    return of_size(to_image(arrival.frame, stream.address, stream.depth), stream.size, stream.address)
