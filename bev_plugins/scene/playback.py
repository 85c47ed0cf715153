"""From each camera's pictures to instants."""

import logging
import time
from collections.abc import Container, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..frames import FrameRanges
from .decoding import to_image
from .recording import Picture, Recording, of_size
from .stream import Arrival, Stream

STALE = 0.3  # seconds after which a live picture is not used, or two frames if that is longer
START_UP = 10.0  # seconds to wait for every live camera's first picture
PATIENCE = 30.0  # seconds without any live picture, after which the footage has ended


@dataclass(frozen=True, eq=False)
class Instant:
    """What the cameras show at `time` seconds: (H, W, 3) uint8 RGB, for each one that has a picture."""

    frame: int
    time: float
    images: dict[str, np.ndarray]


class Absences:
    """Reports each camera the first time that it has no picture."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def report(self, name: str, message: str) -> None:
        if name not in self._reported:
            self._reported.add(name)
            logging.getLogger("bev_plugins").warning(f"Camera '{name}' {message} Any others carry on.")

    def present(self, frame: int, pictures: Mapping[str, Picture]) -> dict[str, np.ndarray]:
        for name, picture in pictures.items():
            if isinstance(picture, InputError):
                self.report(name, f"has no picture for frame {frame}. {picture}")
        return {name: picture for name, picture in pictures.items() if isinstance(picture, np.ndarray)}


def play(
    recordings: Mapping[str, Recording], times: Mapping[str, np.ndarray], fps: float
) -> Generator[dict, None, None]:
    """Each camera's Picture at each of its (T,) `times`. Threads decode one instant ahead."""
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


def _pictures(recording: Recording, times: np.ndarray, fps: float) -> Generator[Picture, None, None]:
    indices = recording.nearest(times, fps)
    with closing(recording.read(indices[indices >= 0])) as pictures:
        for index, moment in zip(indices, times, strict=True):
            yield next(pictures) if index >= 0 else recording.gap(moment)


def watch(
    streams: Mapping[str, Stream], fps: float, frames: Container[int] | None
) -> Generator[tuple[int, dict[str, Picture]], None, None]:
    """The newest pictures, at most `fps` times a second. Frames that the caller is too slow for are lost."""
    last = max(each[-1] for each in frames.ranges) if isinstance(frames, FrameRanges) else np.inf
    last = max(frames, default=-1) if isinstance(frames, range | set | frozenset | list | tuple) else last
    with ExitStack() as stack:
        newest = {name: stack.enter_context(stream.watching()) for name, stream in streams.items()}
        deadline = time.monotonic() + START_UP
        while not all(newest.values()) and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(STALE)  # the first pictures have waited in a buffer
        start, frame, shown = time.monotonic(), 0, 0.0
        while frame <= last:
            now, arrivals = time.monotonic(), {name: each[0] for name, each in newest.items() if each}
            latest = max((arrival.time for arrival in arrivals.values()), default=0.0)
            if now - max(latest, start) > PATIENCE:
                logging.getLogger("bev_plugins").warning(f"No picture for {PATIENCE:g} s: the footage ends.")
                return
            if latest > shown and (frames is None or frame in frames):
                shown = latest
                yield frame, {name: _fresh(each, arrivals.get(name), now) for name, each in streams.items()}
            frame = max(frame + 1, int((time.monotonic() - start) * fps))
            time.sleep(max(0.0, start + frame / fps - time.monotonic()))


def _fresh(stream: Stream, arrival: Arrival | None, now: float) -> Picture:
    if arrival is None or now - arrival.time > max(STALE, 2 / stream.rate):
        return InputError("Its stream has dropped out, and is being reconnected.")
    return of_size(to_image(arrival.frame, stream.address), stream.size, stream.address)
