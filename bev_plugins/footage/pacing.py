"""Playing a stream that arrives a segment at a time, and the other cameras in step with it."""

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


class Schedule:
    """When to play each packet: as soon as possible, yet late enough for the recent ones to be in time."""

    def __init__(self) -> None:
        self._stamp, self._step, self._position = 0.0, 0.0, 0.0
        self._delays: deque[tuple[float, float]] = deque()  # arrivals, with falling delays

    def due(self, stamp: float | None, arrival: float) -> float:
        """In seconds on the clock of `arrival`. `stamp` is in seconds on the stream's own."""
        stamp = self._stamp + self._step if stamp is None else stamp
        if 0 <= stamp - self._stamp <= LONGEST_STEP and self._delays:
            self._step = stamp - self._stamp
        self._stamp, self._position = stamp, self._position + self._step
        delay = arrival - self._position
        while self._delays and self._delays[-1][1] <= delay:
            self._delays.pop()
        self._delays.append((arrival, delay))
        while self._delays[0][0] < arrival - MEMORY:
            self._delays.popleft()
        return min(self._position + self._delays[0][1], arrival + LONGEST_DELAY)


class Lags:
    """The seconds by which each of a scene's playlists is behind. The other cameras are held back as much."""

    def __init__(self, names: Iterable[str]) -> None:
        self.by_camera = dict.fromkeys(names, 0.0)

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
) -> Generator[av.Packet, None, None]:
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
