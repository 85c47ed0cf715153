"""Playing a stream that arrives a segment at a time, and the other cameras in step with it."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from queue import SimpleQueue

import av

MEMORY = 30.0  # seconds after which a late segment no longer delays the rest
LONGEST_DELAY = 20.0  # seconds for which a packet is held
LONGEST_STEP = 5.0  # seconds between timestamps; more is a break in them
MOST_PACKETS = 2000  # that are held
FIRST_SEGMENT = 0.5  # seconds within which what was there before connecting has been read
# FFmpeg gives out such a picture only once the next begins. A playlist's segment waits for one more.
HELD_PICTURES = {"rtsp": 1, "hls": 2}
LONGEST_INTERVAL = 1.0  # seconds; a camera that is slower still does not hold the others back any more


class RecentLargest:
    """The largest of the values of the last `MEMORY` seconds."""

    def __init__(self) -> None:
        self._falling: deque[tuple[float, float]] = deque()

    def add(self, time: float, value: float) -> float:
        while self._falling and self._falling[-1][1] <= value:
            self._falling.pop()
        self._falling.append((time, value))
        while self._falling[0][0] < time - MEMORY:
            self._falling.popleft()
        return self._falling[0][1]


class Schedule:
    """When to play each packet: as soon as possible, yet late enough for the recent ones to be in time.

    Args:
        lag: The seconds by which other cameras are held back. Playing stays within that of the newest
            picture, so a late segment is hurried through, and the next is in step with them again.
    """

    def __init__(self, lag: float | None = None) -> None:
        self._lag = lag or math.inf
        self._stamp, self._step, self._position = 0.0, 0.0, 0.0
        self._has_begun = False
        self._delays, self._leads = RecentLargest(), RecentLargest()

    def due(self, stamp: float | None, arrival: float) -> float:
        """In seconds on the clock of `arrival`. `stamp` is in seconds on the stream's own."""
        stamp = self._stamp + self._step if stamp is None else stamp
        if self._has_begun and 0 <= stamp - self._stamp <= LONGEST_STEP:
            self._step = stamp - self._stamp
        else:
            self._leads, self._has_begun = RecentLargest(), True
        self._stamp, self._position = stamp, self._position + self._step
        delay = arrival - self._position
        longest, shortest = self._delays.add(arrival, delay), -self._leads.add(arrival, -delay)
        return min(self._position + min(longest, shortest + self._lag), arrival + LONGEST_DELAY)


class Lags:
    """The seconds by which each of several cameras is behind. The others are held back as much."""

    def __init__(self, names: Iterable[str]) -> None:
        self.by_camera = dict.fromkeys(names, 0.0)

    def note(self, name: str, container_format: str, interval: float, segment_lag: float) -> None:
        """`interval` is the seconds between the camera's pictures."""
        if name in self.by_camera:
            held = HELD_PICTURES.get(container_format, 0) * min(interval, LONGEST_INTERVAL)
            self.by_camera[name] = segment_lag + held

    def wait(self, name: str) -> float:
        """Seconds for which that camera's packets are held."""
        longest = min(max(self.by_camera.values(), default=0.0), LONGEST_DELAY)
        return max(0.0, longest - self.by_camera.get(name, 0.0))


def published_since(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Leaves out a playlist's last segment so far, which stays there however long its camera is off."""
    first = None
    for packet in packets:
        first = first or time.monotonic()
        if packet.is_keyframe and time.monotonic() - first > FIRST_SEGMENT:
            yield packet
            yield from packets


def paced(
    packets: Iterator[av.Packet], done: threading.Event, schedule: Schedule | None, wait: Callable[[], float]
) -> Generator[av.Packet]:
    """Each packet `wait()` seconds after it is due, or else after it came. A thread reads ahead meanwhile."""
    queue: SimpleQueue[tuple[float, av.Packet] | Exception | None] = SimpleQueue()
    closed = threading.Event()

    def read() -> None:
        try:
            for packet in packets:
                now, stamp = time.monotonic(), packet.dts and float(packet.dts * packet.time_base)
                queue.put((schedule.due(stamp, now) if schedule else now, packet))
                while queue.qsize() > MOST_PACKETS and not closed.wait(0.1):
                    pass
                if closed.is_set():
                    return
        except Exception as error:
            queue.put(error)
        queue.put(None)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while item := queue.get():
            if isinstance(item, Exception):
                raise item
            if done.wait(max(0.0, item[0] + wait() - time.monotonic())):
                return
            yield item[1]
    finally:
        closed.set()
        reader.join()
