"""From each camera's pictures to instants."""

import logging
from collections import deque
from collections.abc import Callable, Container, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..geometry import Camera
from ..limits import FRAME_RATES, LONGEST_UNSEEN
from .addresses import Address
from .changes import Changes
from .clock import durations
from .events import CameraEvent
from .framing import Framing
from .gaps import Gap, gaps_of, pause_marks, touches
from .instant import Instant, Origin
from .live import Feed, watch, watching
from .recording import Decoded, Recording
from .stream import Stream
from .wall_clock import LiveClock


class Absences:
    """Reports each camera the first time that it has no picture, unless it is `known` to have none."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._reported = set(known)

    def report(self, name: str, message: str) -> None:
        if name not in self._reported:
            self._reported.add(name)
            logging.getLogger("bev_plugins").warning(f"Camera '{name}' {message} Any others carry on.")


class Footage:
    """Frame n is at n / `fps` seconds, and a camera's own time plus its offset is the common time.

    Attributes:
        names: Those of its cameras.
        framings: What brings a live camera's pictures to one size, once it has given any.
        spans: The first and last second of each recording. Live streams have none.
        start: The wall-clock time of second 0, where it is known. Live streams have it once they are watched.
            Set it beforehand to go on counting the frames of an earlier run.
        calibrate: Gives the camera for a name and an (H, W), when a live camera first has a size.
        absences: Knows which cameras have been reported as lost.
    """

    def __init__(
        self,
        sources: Mapping[str, Recording | Stream],
        offsets: Mapping[str, float],
        fps: float,
        start: datetime | None = None,
        left_out: Sequence[CameraEvent] = (),
    ) -> None:
        self.names, self.fps, self.start, self._offsets = tuple(sources), fps, start, offsets
        self.absences, self._left_out = Absences(each.camera for each in left_out), tuple(left_out)
        self.calibrate: Callable[[str, tuple[int, int]], Camera] | None = None
        self._own_start: datetime | None = None
        self._joined: dict[str, Camera] = {}
        self._recordings = {name: each for name, each in sources.items() if isinstance(each, Recording)}
        self._streams = {name: each for name, each in sources.items() if isinstance(each, Stream)}
        self.framings = {name: Framing(each.size) for name, each in self._streams.items() if each.size}
        self.spans = {
            name: (float(each.times[0] + offsets[name]), float(each.times[-1] + offsets[name]))
            for name, each in self._recordings.items()
        }

    @property
    def sizes(self) -> dict[str, tuple[int, int]]:
        """The (H, W) of each camera's pictures, by name. A live camera has none until it has given one."""
        sized: dict[str, Recording | Framing] = {**self._recordings, **self.framings}
        return {name: sized[name].size for name in self.names if name in sized}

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
    ) -> Generator[Instant]:
        """The instants that `choose` names, in order.

        Args:
            after: Leaves out the frames up to this one.
            unseen: Also gives those at which no camera has a picture. In a live outage, and in the first
                seconds of a recording's pause, there is one each second.
        """
        return (self._watch if self._streams else self._play)(frames, rate, after, unseen)

    def pictures(self, frames: Sequence[int]) -> Generator[dict[str, np.ndarray]]:
        """The `images` of a recording's instants once more, for these ascending frames."""
        with closing(play(self._recordings, self._own_times(np.array(frames)), self.fps)) as shots:
            for shot in shots:
                yield {name: each for name, each in shot.items() if isinstance(each, np.ndarray)}

    @property
    def fingerprints(self) -> dict[str, str]:
        """Each recording's, by camera."""
        return {name: each.fingerprint for name, each in self._recordings.items()}

    def samples(self, like: Mapping[str, tuple[int, str]] | None = None) -> dict[str, tuple[int, str]]:
        """The index and digest of each recording's middle picture, or of the one that `like` names."""
        indices = {name: len(each.times) // 2 for name, each in self._recordings.items()}
        indices = indices if like is None else {name: index for name, (index, _) in like.items()}
        return {name: (index, self._recordings[name].digest(index)) for name, index in indices.items()}

    def image_paths(self, frames: Sequence[int]) -> list[dict[str, str]]:
        """For each frame, by camera, the entry for `read_view_image` of the picture that `instants` gives."""
        paths: list[dict[str, str]] = [{} for _ in frames]
        for name in self.names:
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

    @cached_property
    def _gaps(self) -> dict[str, list[Gap]]:
        frames = np.array(self.frames)
        return {
            name: list(gaps_of(recording, self._offsets[name], frames, self.fps))
            for name, recording in self._recordings.items()
        }

    def _gap_edges(self, asked: np.ndarray) -> deque[tuple[int, str, Gap | None]]:
        """In order, each frame at which a camera's gap starts or ends, where those frames are taken from."""
        edges: list[tuple[int, str, Gap | None]] = []
        for name, gaps in self._gaps.items():
            for gap in gaps:
                if touches(gap, asked, self.fps):
                    edges.append((max(gap.first, int(asked[0])), name, gap))
                    edges += [] if gap.back is None else [(gap.back, name, None)]
        return deque(sorted(edges, key=lambda edge: edge[:2]))

    def _shots(
        self, taken: Sequence[int], wanted: Container[int] | None, after: int, unseen: bool
    ) -> Generator[tuple[int, dict[str, Decoded | None], float]]:
        """Each frame that is `taken` from those `wanted`, with its pictures and its duration."""
        frames = np.array(self.frames)
        chosen = np.searchsorted(frames, taken)
        # A step between chosen frames is time spent, but neither a pause nor a jump to another stretch is.
        lengths = durations(frames / self.fps, 1 / self.fps, LONGEST_UNSEEN)
        lengths = durations(np.cumsum(lengths)[chosen], lengths[0], LONGEST_UNSEEN)
        marks = pause_marks(frames, self.fps, wanted) if unseen else []
        paused = deque(mark for mark in marks if mark > max(after, frames[chosen[0]]))
        coming = frames[chosen] > after
        frames, lengths = frames[chosen][coming], lengths[coming]
        with closing(play(self._recordings, self._own_times(frames), self.fps)) as pictures:
            for shot in zip(map(int, frames), pictures, map(float, lengths), strict=True):
                while paused and paused[0] < shot[0]:
                    yield paused.popleft(), {}, 0.0
                yield shot

    def _play(
        self, wanted: Container[int] | None, rate: float | None, after: int, unseen: bool
    ) -> Generator[Instant]:
        if wanted is not None and not any(frame in wanted for frame in self.frames):
            return
        changes, edges = (
            Changes(LONGEST_UNSEEN, after / self.fps),
            self._gap_edges(np.array(self.choose(wanted))),
        )
        first_events, before = self._left_out * (after < 0), dict[str, Origin]()
        taken = self.choose(wanted, rate)
        last = taken[-1]
        with closing(self._shots(taken, wanted, after, unseen)) as shots:
            for frame, pictures, duration in shots:
                time, images = frame / self.fps, {}
                while edges and edges[0][0] <= frame:
                    edge, name, gap = edges.popleft()
                    if gap:
                        changes.missing(edge / self.fps, name, gap.cause, "lost" if gap.back else "ended")
                    else:
                        changes.present(edge / self.fps, name)
                for name, picture in pictures.items():
                    if isinstance(picture, InputError):
                        changes.missing(time, name, str(picture))
                    elif picture is not None:
                        changes.present(time, name)
                        images[name] = picture
                if images or unseen:
                    origins, events = self._origins(frame, images), first_events + changes.take()
                    repeated = frozenset(name for name in origins if origins[name] == before.get(name))
                    clock = self.start + timedelta(seconds=time) if self.start else None
                    yield Instant(
                        frame, time, images, duration, origins, events, clock, repeated, is_last=frame == last
                    )
                    first_events, before = (), origins

    def _watch(
        self, wanted: Container[int] | None, rate: float | None, after: int, unseen: bool
    ) -> Generator[Instant]:
        step = self._step(rate)
        with watching(self._streams) as watchers:
            starts_anew = self.start is None or (after < 0 and self.start is self._own_start)
            clock = LiveClock(None if starts_anew else self.start, (after + 1) / self.fps)
            if starts_anew:
                self.start = self._own_start = clock.start
            feeds = [
                Feed(watcher, name, self.framings.get(name), self._join) for name, watcher in watchers.items()
            ]
            for instant in watch(feeds, clock, self.fps, wanted, step, unseen):
                yield replace(instant, cameras=dict(self._joined))

    def _join(self, name: str, size: tuple[int, int]) -> Framing:
        if self.calibrate:
            self._joined[name] = self.calibrate(name, size)
        return self.framings.setdefault(name, Framing(size))

    def _own_times(self, frames: np.ndarray) -> dict[str, np.ndarray]:
        return {name: frames / self.fps - self._offsets[name] for name in self._recordings}


def play(recordings: Mapping[str, Recording], times: Mapping[str, np.ndarray], fps: float) -> Generator[dict]:
    """Each camera's picture at each of its (T,) `times`, if it has one. Threads decode one instant ahead."""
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


def _pictures(recording: Recording, times: np.ndarray, fps: float) -> Generator[Decoded | None]:
    indices = recording.nearest(times, fps)
    with closing(recording.read(indices[indices >= 0])) as pictures:
        for index in indices:
            yield next(pictures) if index >= 0 else None
