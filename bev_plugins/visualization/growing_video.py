"""An MP4 that plays wherever its writing was cut short, and that a later run can add to.

It is a fragmented MP4: a header (the boxes ftyp and moov), then pairs of moof and mdat that each hold their
own times. So the fragments of any encoder that writes the same header can follow.
"""

import math
import os
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from struct import Struct
from typing import Any, Self

import av
import numpy as np

from ..files import GrowingFile, growing_file, replacing, size_of
from .video import INDEX_FIRST, VideoWriter

BOX = Struct(">I4s")  # its length in bytes, and its kind
FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof+frag_discont+skip_trailer",
    "frag_duration": "1000000",  # microseconds
    "video_track_timescale": "12000",  # so that a picture's 31-bit duration can be a whole day
    "avoid_negative_ts": "disabled",  # or the first picture would be moved to second 0
    "use_editlist": "0",
    "flush_packets": "1",
}


class GrowingVideo(VideoWriter):
    """Adds to the video at `path`, which begins at `origin` seconds. A kill costs its last second at most.

    If the pictures there are of another kind, they are kept as NAME.1.mp4, NAME.2.mp4 and so on.

    Attributes:
        end: The time of the last picture that it had already. Those up to then are not written again.
    """

    encoding = (*VideoWriter.encoding, ("tune", "zerolatency"))  # the encoder holds no picture back

    def __init__(self, path: Path, fps: float, origin: float) -> None:
        super().__init__(path, fps)
        self._origin, self.end = origin, -math.inf

    def __enter__(self) -> Self:
        super().__enter__()
        self._start = self._origin
        if self.path.exists():
            os.truncate(self.path, _whole_length(self.path))
        if size_of(self.path):
            self._tick = round(_last_time(self.path) * self.rate)
            self.end = self._origin + (self._tick + 0.5) / self.rate
        return self

    def write(self, picture: np.ndarray, time: float | None = None) -> None:
        if time is None or time > self.end:
            super().write(picture, time)

    def _container(self) -> Any:
        self._appender = self._files.enter_context(closing(_Appender(self.path)))
        return av.open(self._appender, "w", "mp4", FRAGMENTED)

    def _encode(self, picture: np.ndarray, tick: int) -> None:
        super()._encode(picture, tick)
        self._appender.append_whole()


def index_video(path: Path) -> None:
    """Rewrites a video as a plain MP4 with its index at the front, in which every player can seek."""
    with (
        replacing(path.absolute(), durably=True) as draft,
        av.open(str(path.absolute())) as source,
        av.open(str(draft), "w", "mp4", INDEX_FIRST) as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)


class _Appender:
    """Takes a muxer's bytes, and appends each fragment once it is whole."""

    def __init__(self, path: Path) -> None:
        self._path, self._stack = path, ExitStack()
        self._file: GrowingFile | None = None
        self._waiting = b""

    def write(self, content: bytes) -> None:
        """Only keeps them: an error raised within the muxer would lose its message."""
        self._waiting += content

    def append_whole(self) -> None:
        end = 0
        while len(self._waiting) >= end + BOX.size:
            length, kind = BOX.unpack_from(self._waiting, end)
            if len(self._waiting) < (end := end + length):
                return
            if kind in (b"moov", b"mdat"):
                (self._file or self._open)(self._waiting[:end])
                self._waiting, end = self._waiting[end:], 0

    def close(self) -> None:
        with self._stack:
            self.append_whole()

    def _open(self, header: bytes) -> None:
        if size_of(self._path):
            with self._path.open("rb") as file:
                is_alike = file.read(len(header)) == header
            if not is_alike:
                names = (self._path.with_stem(f"{self._path.stem}.{number}") for number in count(1))
                self._path.rename(next(name for name in names if not name.exists()))
        self._file = self._stack.enter_context(growing_file(self._path, header, size_of(self._path)))
        self._stack.callback(self._file.sync)


def _whole_length(path: Path) -> int:
    """The bytes up to the end of the last pictures that reached the disk."""
    size, start, whole = size_of(path), 0, 0
    with path.open("rb", buffering=0) as file:
        while start + BOX.size <= size:
            length, kind = BOX.unpack(file.read(BOX.size))
            length = int.from_bytes(file.read(8)) if length == 1 else length
            if length < BOX.size or (start := start + length) > size:
                break
            file.seek(start - 1)
            has_pictures = file.read(1) != b"\0" and kind == b"mdat"  # only a power cut ends them in a zero
            if has_pictures or (whole and kind == b"moov"):  # another program's may have its index last
                whole = start
    return whole


def _last_time(path: Path) -> float:
    with av.open(str(path.absolute())) as container:
        container.seek(2**55)
        return float(
            max(each.pts * each.time_base for each in container.demux(video=0) if each.pts is not None)
        )
