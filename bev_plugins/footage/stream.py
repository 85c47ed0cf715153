"""A live camera, and the thread that keeps it connected."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from statistics import median
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard

from ..errors import InputError
from .addresses import Address, open_container, video_stream
from .decoding import to_levels
from .pacing import Lags, Schedule, paced, published_since
from .playlists import PlaylistFetcher
from .recording import checked_size
from .video import Video

RETRY = 1.0  # seconds between attempts to connect
LOST_AFTER = 3.0  # seconds without a picture, or three of the camera's intervals if that is longer
STALL = 10.0  # the same for a playlist, and until the camera's pace is known
INTERVALS = 8  # from which a camera's pace is known
SILENT, CLOSED = "No picture comes from it.", "Its connection has closed."
FINISHED = "Its address gives a finished recording, and no live pictures."


@dataclass(frozen=True)
class Stream:
    """`size` is (H, W) when it was opened. If it could not be, `problem` says why."""

    address: Address
    size: tuple[int, int] | None = None
    problem: str = ""


class Arrival(NamedTuple):
    """Times are in seconds of `time.monotonic`."""

    frame: av.VideoFrame
    time: float
    interval: float  # the usual one between its pictures, or 0 at first
    late: float  # when it no longer counts as a view of the site, unless another has come
    overdue: float  # and when the camera is lost


class Outage(NamedTuple):
    """From a camera's last picture to its next, in seconds of `time.monotonic`."""

    start: float
    end: float | None
    cause: str


class Watcher(threading.Thread):
    """Decodes a stream until `done`, and keeps only the newest frame. A connection is always made again."""

    def __init__(self, stream: Stream, done: threading.Event, lags: Lags) -> None:
        super().__init__(name=str(stream.address), daemon=True)
        self._address, self._problem, self._done = stream.address, stream.problem, done
        self._lags, self._wait = lags, partial(lags.wait, stream.address.camera)
        self._lock = threading.Lock()
        self._newest: Arrival | None = None
        self._outages: list[Outage] = []
        self._intervals: deque[float] = deque(maxlen=INTERVALS)

    @property
    def has_answered(self) -> bool:
        """Whether it has given a picture, or failed to."""
        return bool(self._newest or self._problem)

    def look(self) -> tuple[Arrival | None, list[Outage]]:
        """The newest frame unless the camera is lost, and its outages since the last look."""
        with self._lock:
            outages, self._outages = self._outages, []
            if outage := self._outage(time.monotonic()):
                return None, [*outages, outage]
            return self._newest, outages

    def run(self) -> None:
        while not self._done.is_set():
            try:
                self._receive()
                self._problem = CLOSED
            except InputError as error:
                self._problem = str(error)
            except Exception as error:  # its text could quote the address
                self._problem = f"Its stream cannot be read ({type(error).__name__})."
            self._done.wait(RETRY)

    def _receive(self) -> None:
        with open_container(self._address, live=True) as container:
            if _is_recording(self._address, container):
                raise InputError(FINISHED)
            packets, last = _packets(self._address, container, self._done), None
            lag = container.io_open.lag if isinstance(container.io_open, PlaylistFetcher) else 0.0
            note_lag = partial(self._lags.note, self._address.camera, container.format.name, segment_lag=lag)
            note_lag(self._interval)
            if _is_playlist(container):
                schedule = Schedule(lag if self._lags.by_camera else None)
                packets = paced(published_since(packets), self._done, schedule, self._wait)
            elif _is_fragmented(container):
                packets = paced(packets, self._done, Schedule(), self._wait)
            elif self._lags.by_camera:
                packets = paced(packets, self._done, None, self._wait)
            with closing(packets):
                for frame in _frames(self._address, packets):
                    last = self._keep(frame, last, _is_playlist(container))
                    note_lag(self._interval)

    @property
    def _interval(self) -> float:
        return median(self._intervals or [0.0])

    def _keep(self, frame: av.VideoFrame, last: float | None, may_stall: bool) -> float:
        """Returns the time of its arrival. `last` is that of the connection's frame before."""
        with self._lock:
            now = time.monotonic()
            if outage := self._outage(now):
                self._outages.append(outage._replace(end=now))
            if last is not None:
                self._intervals.append(now - last)
            interval = self._interval
            late = now + max(LOST_AFTER if len(self._intervals) == INTERVALS else STALL, 3 * interval)
            overdue = max(late, now + STALL * may_stall)
            self._newest, self._problem = Arrival(frame, now, interval, late, overdue), ""
        return now

    def _outage(self, now: float) -> Outage | None:
        if self._newest is None:
            return Outage(-float("inf"), None, self._problem) if self._problem else None
        overdue = self._newest.overdue + self._wait()  # its pictures pause when a playlist joins
        return Outage(self._newest.time, None, self._problem or SILENT) if now > overdue else None


def open_address(address: Address) -> Stream | Video:
    """A Video if the address is that of a whole file on a web server."""
    with open_container(address, live=True) as container:
        if not _is_recording(address, container):
            with closing(_packets(address, container, threading.Event())) as packets:
                first = next(_frames(address, packets), None)
            if first is None:
                raise InputError(f"No picture comes from {address}. Check the camera.")
            return Stream(address, checked_size(to_levels(first, address).shape, address))
    return Video(address)


def _is_playlist(container: InputContainer) -> bool:
    return container.format.name in ("hls", "dash")


def _is_recording(address: Address, container: InputContainer) -> bool:
    if not address.url.startswith("http"):
        return False
    if not _is_playlist(container) and (container.size or 0) > 0:
        return True
    return bool(container.duration) and not _is_fragmented(container)


def _is_fragmented(container: InputContainer) -> bool:
    """Such an MP4 lists no pictures ahead, and its duration is only that of the first fragments."""
    return "mp4" in container.format.name and not video_stream(container).frames


def _packets(address: Address, container: InputContainer, done: threading.Event) -> Generator[av.Packet]:
    """The video's, until the connection fails. Sound alone does not keep it open."""
    video, last = video_stream(container), time.monotonic()
    for stream in container.streams:
        if stream is not video:
            stream.discard = Discard.all
    with suppress(av.FFmpegError, OSError, HTTPException):
        for packet in container.demux():
            if done.is_set():
                return
            if time.monotonic() - last > address.longest_wait:
                break  # after a timeout FFmpeg still gives the packet that it held, which is old by now
            if packet.stream is video and packet.size:
                packet = _copied(packet) if address.device else packet
                yield packet
                last = time.monotonic()
    if time.monotonic() - last > address.longest_wait:
        raise InputError(f"No picture comes from {address}. Check the camera.")


def _copied(packet: av.Packet) -> av.Packet:
    """A webcam's own packet lies in the driver's memory, and so would a frame that outlives the device."""
    copy = av.Packet(packet.size)
    copy.update(packet)
    copy.stream = packet.stream
    return copy


def _frames(address: Address, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    """The whole ones. It gives up on packets that hold none for longer than keyframes are apart."""
    last = time.monotonic()
    for packet in packets:
        with suppress(av.FFmpegError):
            for frame in packet.decode():
                if isinstance(frame, av.VideoFrame) and not frame.is_corrupt:
                    yield frame
                    last = time.monotonic()
        if time.monotonic() - last > 2 * address.longest_wait:
            raise InputError(f"Nothing from {address} can be decoded. Check the camera.")
