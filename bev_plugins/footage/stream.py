"""A live camera."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import av

from ..errors import InputError
from ..images import depth_of
from .addresses import Address, open_container, video_stream
from .decoding import packets, to_levels
from .recording import checked_size
from .video import Video

USUAL_RATE = 25.0  # for a stream that states none
RETRY = 1.0  # seconds between attempts to reconnect


class Arrival(NamedTuple):
    time: float  # of time.monotonic
    frame: av.VideoFrame


class Stream:
    """Connected only while it is watched. `size` is (H, W), `rate` in frames a second, `depth` in bits."""

    def __init__(self, address: Address, size: tuple[int, int], rate: float, depth: int) -> None:
        self.address, self.size, self.rate, self.depth = address, size, rate, depth

    @contextmanager
    def watching(self) -> Iterator[list[Arrival]]:
        """A list that holds the newest frame alone, once there is one. A lost connection is made again."""
        newest: list[Arrival] = []
        done = threading.Event()

        def watch() -> None:
            while not done.is_set():
                with suppress(InputError), open_container(self.address) as container:
                    for frame in _frames(container):
                        newest[:] = [Arrival(time.monotonic(), frame)]
                        if done.is_set():
                            return
                done.wait(RETRY)

        thread = threading.Thread(target=watch, name=str(self.address), daemon=True)
        thread.start()
        try:
            yield newest
        finally:
            done.set()
            thread.join(RETRY)  # a silent camera holds its thread until the timeout


def open_address(address: Address) -> Stream | Video:
    """A Video if the address is that of a whole file on a web server."""
    with open_container(address) as container:
        is_playlist = container.format.name in ("hls", "dash")
        is_file = container.duration or ((container.size or 0) > 0 and not is_playlist)
        if not (is_file and address.url.startswith("http")):
            first = next(_frames(container), None)
            if first is None:
                raise InputError(f"No picture comes from {address}. Check the camera.")
            stated = float(video_stream(container).guessed_rate or 0)
            levels, rate = to_levels(first, address), stated if 0 < stated <= 240 else USUAL_RATE
            return Stream(address, checked_size(levels.shape, address), rate, depth_of(levels))
    return Video(address)


def _frames(container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
    for packet in packets(container):
        with suppress(av.FFmpegError):
            yield from (f for f in packet.decode() if isinstance(f, av.VideoFrame) and not f.is_corrupt)
