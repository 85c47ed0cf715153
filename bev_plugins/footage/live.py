"""From live cameras to instants."""

import logging
import threading
import time
from collections.abc import Callable, Container, Generator, Iterator, Mapping
from contextlib import contextmanager
from itertools import count

import av
import numpy as np

from ..errors import InputError
from ..frames import FrameRanges
from ..geometry.calibration.picture_size import Size
from ..images import depth_of, to_8_bits
from .changes import Changes, Recent
from .decoding import to_levels
from .framing import Framing
from .instant import Durations, Instant
from .pacing import Lags
from .recording import checked_size
from .stream import RETRY, Arrival, Stream, Watcher
from .wall_clock import LiveClock

STALE = 0.3  # seconds after which a picture is not used again, or two of the fastest camera's intervals
START_UP = 10.0  # seconds to wait for the other cameras' first pictures
CATCH_UP = 0.3  # seconds in which the first pictures, which have waited in a buffer, are passed
BRIEF = 30.0  # seconds; longer outages are always told
UNSEEN_INTERVAL = 1.0  # seconds between instants while every camera is lost


class Feed:
    """One camera's pictures, converted only when they are used and all of one size, and its events.

    Attributes:
        arrival: The newest frame, unless the camera is lost.
        refusal: Why the latest picture could not be used, if so.
    """

    def __init__(
        self, watcher: Watcher, name: str, framing: Framing | None, join: Callable[[str, Size], Framing]
    ) -> None:
        """Without a `framing`, it takes that of the first size that `join` raises no `InputError` for."""
        self.name, self._watcher, self._on_join = name, watcher, join
        self.arrival: Arrival | None = None
        self.refusal = ""
        self._framing = framing
        self._converted: Arrival | None = None
        self._image: np.ndarray | None = None
        self._used = 0.0  # the second at which its picture last was
        self._depth, self._causes, self._resizes = 8, set[str](), Recent()
        self._told_size, self._refused_size = framing.size if framing else None, (0, 0)

    @property
    def is_new(self) -> bool:
        return self.arrival is not self._converted

    def look(self, changes: Changes, seconds: Callable[[float], float]) -> None:
        """`seconds` turns a time of `time.monotonic` into one of the footage."""
        self.arrival, outages = self._watcher.look()
        for start, end, cause in outages:
            changes.missing(max(seconds(start), self._used), self.name, cause)
            if self._causes and cause not in self._causes:
                logging.getLogger("bev_plugins").warning(f"Camera '{self.name}' is still lost. {cause}")
            self._causes.add(cause)
            if end is not None and not self.refusal and changes.present(seconds(end), self.name):
                self._causes.clear()

    def picture(self, changes: Changes, now: float) -> np.ndarray | None:
        """(H, W, 3) uint8 RGB of the newest frame, if it can be used."""
        self._used = now
        if self.arrival and self.is_new:
            self._converted = self.arrival
            try:
                self._image, self.refusal = self._convert(self.arrival.frame, changes, now), ""
                if changes.present(now, self.name):
                    self._causes.clear()
            except (InputError, av.FFmpegError) as error:
                self._image, self.refusal = None, str(error)
                changes.missing(now, self.name, self.refusal)
        return self._image

    def _convert(self, frame: av.VideoFrame, changes: Changes, now: float) -> np.ndarray:
        levels = to_levels(frame, "its stream")
        size, self._depth = checked_size(levels.shape, "its stream"), max(self._depth, depth_of(levels))
        self._framing = framing = self._framing or self._join(size)
        image = framing.fit(to_8_bits(levels, self._depth), now)
        told = f"Its pictures are now {size[1]} x {size[0]}"
        usual = f"{framing.size[1]} x {framing.size[0]}"
        if size != self._told_size and not self._resizes.are_many(now):
            self._told_size = size
            self._resizes.times.append(now)
            way = f", and are {framing.way} to {usual}" * bool(framing.way and size != framing.size)
            changes.tell(now, self.name, "resized", f"{told}{way}.")
        if image is None:
            raise InputError(
                f"{told}, and do not match its view at {usual}. Set it back, or calibrate it again."
            )
        return image

    def _join(self, size: Size) -> Framing:
        if size == self._refused_size:
            raise InputError(self.refusal)
        self._refused_size = size
        framing, self._told_size = self._on_join(self.name, size), size
        return framing


@contextmanager
def watching(streams: Mapping[str, Stream]) -> Iterator[dict[str, Watcher]]:
    """Connects to each, and gives those that were up when they were opened the time to answer."""
    cameras = [each.address.camera for each in streams.values()]
    done, lags = threading.Event(), Lags(cameras if len(cameras) > 1 else ())
    watchers = {name: Watcher(stream, done, lags) for name, stream in streams.items()}
    for watcher in watchers.values():
        watcher.start()
    try:
        deadline = time.monotonic() + START_UP
        while not all(each.has_answered for each in watchers.values()):
            if time.monotonic() > deadline and any(each.has_answered for each in watchers.values()):
                break
            time.sleep(0.01)
        time.sleep(CATCH_UP)
        yield watchers
    finally:
        done.set()
        deadline = time.monotonic() + RETRY  # a silent camera holds its thread until the timeout
        for watcher in watchers.values():
            watcher.join(max(0.0, deadline - time.monotonic()))


def watch(
    feeds: list[Feed], clock: LiveClock, fps: float, frames: Container[int] | None, step: int, unseen: bool
) -> Generator[Instant]:
    """The newest pictures, at most every `step` frames. Those that the caller is too slow for are lost.

    An outage takes seconds to notice. Its first unseen instant is dated back to follow the last seen one.
    """
    changes, last, durations = Changes(BRIEF), _last(frames), Durations(1 / fps)
    first = due = max(round(clock.earliest * fps), int(clock.now() * fps))
    next_unseen = 0.0
    last_seen: int | None = None  # the frame of the instant before, unless it was unseen

    def seconds(moment: float) -> float:
        return min(max(clock.seconds(moment), first / fps), now)

    def is_wanted(frame: int) -> bool:
        return frames is None or frame in frames

    while (frame := max(due, int(clock.now() * fps))) <= last:
        now, due = frame / fps, frame + 1
        if is_wanted(frame):
            for feed in feeds:
                feed.look(changes, seconds)
            usable = [feed.arrival for feed in feeds if feed.arrival and not feed.refusal]
            fastest = min((each.interval for each in usable), default=0.0)
            images, repeated = _pictures(feeds, fastest, changes, now)
            is_blind = all(each.late < time.monotonic() for each in usable)
            if images or (unseen and is_blind and now >= next_unseen):
                if images:  # cameras that are out of step give no more instants than the fastest has pictures
                    due = frame + max(step, int(0.9 * fastest * fps))
                elif last_seen is not None:
                    frame = next(filter(is_wanted, count(last_seen + 1)))
                now, last_seen = frame / fps, frame if images else None
                duration, next_unseen = durations.add(now, bool(images)), now + UNSEEN_INTERVAL
                yield Instant(
                    frame, now, images, duration, {}, changes.take(), clock.wall_time(now), repeated
                )
        time.sleep(max(0.0, due / fps - clock.now()))


def _pictures(
    feeds: list[Feed], fastest: float, changes: Changes, now: float
) -> tuple[dict[str, np.ndarray], frozenset[str]]:
    """The current pictures, unless none is new, and the cameras whose picture has been given before."""
    moment, current = time.monotonic(), []
    for feed in feeds:
        if arrival := feed.arrival:
            is_due = not feed.is_new and abs(arrival.time + arrival.interval - moment) < fastest / 4
            if is_due and fastest > STALE / 2:  # slow cameras wait for a picture that is about to come
                return {}, frozenset()
            longest = max(STALE, 2 * (arrival.interval if feed.is_new else fastest))
            current += [feed] * (moment - arrival.time <= longest)
    new = {feed.name for feed in current if feed.is_new}
    if not new:
        return {}, frozenset()
    images = {feed.name: image for feed in current if (image := feed.picture(changes, now)) is not None}
    return (images, frozenset(images.keys() - new)) if new & images.keys() else ({}, frozenset())


def _last(frames: Container[int] | None) -> float:
    if isinstance(frames, FrameRanges):
        return max(each[-1] for each in frames.ranges)
    if isinstance(frames, range):
        return max(frames[0], frames[-1]) if frames else -1
    return max(frames, default=-1) if isinstance(frames, set | frozenset | list | tuple) else np.inf
