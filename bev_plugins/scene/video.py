"""A video file, read in order or at random with the same result."""

import re
from array import array
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from ..errors import InputError
from ..limits import FRAME_RATES, MOST_CAMERAS
from .addresses import Address, open_container
from .decoding import packets, to_image
from .recording import Picture, Recording, checked_size, of_size

LONGEST_REACH = 0.25  # seconds, in which a walker moves 0.35 m
SEEK_GAIN = 16  # pictures that a seek must save
# AVI stamps only the order of decoding, so these codecs' frames are counted, from packets that start afresh.
FRESH_STARTS = {"h264": rb"\x00\x00\x01[\x25\x45\x65]", "hevc": rb"\x00\x00\x01[\x26\x28]"}


class Video(Recording):
    """Its clock starts at its first picture. Opening it lists the packets and decodes only one picture."""

    def __init__(self, source: Path | Address) -> None:
        self.source = source
        stamps, keys, key_orders = array("q"), array("q"), array("q")
        with open_container(source) as container:
            stream = container.streams.video[0]
            checked_size((stream.height, stream.width), source)
            tick, stated = float(stream.time_base or 0), float(stream.guessed_rate or 0)
            fresh = FRESH_STARTS.get(stream.codec_context.name) if container.format.name == "avi" else None
            self._counted = fresh is not None
            for packet in packets(container):
                stamp = packet.dts if self._counted else packet.pts
                if stamp is None:
                    raise InputError(
                        f"{source} has no timestamps. Add them: ffmpeg -r FPS -i IN -c copy OUT.mp4"
                    )
                if packet.is_keyframe and not (fresh and keys and not re.search(fresh, bytes(packet))):
                    keys.append(stamp)
                    key_orders.append(stamp if packet.dts is None else packet.dts)
                if keys and not packet.is_discard and (stamp >= keys[0] or len(keys) > 1):
                    stamps.append(stamp)
        self._stamps, self._keys, self._key_orders = np.unique(stamps), np.array(keys), key_orders
        if not stamps:
            raise InputError(f"{source} has no pictures. Check that it is a whole video.")
        if (np.diff(self._keys) <= 0).any() or len(self._stamps) < 0.9 * len(stamps):
            raise InputError(f"The clock of {source} jumps back, as if files were joined. Re-encode it.")
        self.times = (self._stamps - self._stamps[0]) * tick
        self.rate = _rate(self.times, stated)
        self.reach = min(1.01 / self.rate, LONGEST_REACH)
        with closing(self._decode(np.arange(len(self.times)), 0)) as frames:
            first = next((frame for _, frame in frames if frame), None)
            if first is None or not FRAME_RATES[0] <= self.rate <= FRAME_RATES[1]:
                raise InputError(f"{source} cannot be decoded. Check that it is a whole video.")
            self.size = checked_size(to_image(first, source).shape, source)

    def entry(self, index: int) -> str:
        return f"{self.source}#frame={index}"

    def read(self, indices: np.ndarray) -> Generator[Picture, None, None]:
        keys = np.searchsorted(self._keys, self._stamps[indices], "right").clip(1) - 1
        saved = np.searchsorted(self._stamps, self._keys[keys[1:]]) - indices[:-1]
        start = 0
        for stop in [*(np.flatnonzero(saved > SEEK_GAIN) + 1), len(indices)] if len(indices) else []:
            yield from self._read_run(indices[start:stop], keys[start])
            start = stop

    def _read_run(self, indices: np.ndarray, key: int) -> Iterator[Picture]:
        reached, frame = -1, None
        with closing(self._decode(indices, key)) as frames:
            for index in indices:
                while reached < index:
                    reached, frame = next(frames, (len(self.times), None))
                if reached == index and frame:
                    yield of_size(to_image(frame, self.source), self.size, self.source)
                else:
                    yield InputError(f"Picture {index} of {self.source} is damaged. Copy the video again.")

    def _decode(
        self, wanted: np.ndarray, key: int
    ) -> Generator[tuple[int, av.VideoFrame | None], None, None]:
        """Indices and frames from that keyframe on. After damage, frames are None until the next keyframe."""
        count, damaged = int(np.searchsorted(self._stamps, self._keys[key])), False
        tainted: set[int | None] = set()  # stamps of the packets from a broken one to the next keyframe
        broken = False
        with closing(self._packets_from(key)) as following:
            for packet in following:
                codec = packet.stream.codec_context
                needed = self._counted or _holds(wanted, np.searchsorted(self._stamps, packet.pts or 0))
                codec.skip_frame = "DEFAULT" if needed else "NONREF"
                if broken := broken and not packet.is_keyframe:
                    tainted.add(packet.pts)
                try:
                    frames = codec.decode(packet if packet.size else None)
                except av.FFmpegError:
                    broken, count = True, count + 1
                    continue
                for frame in frames:
                    stamp = frame.pts or 0
                    damaged = frame.is_corrupt or stamp in tainted or (damaged and not frame.key_frame)
                    if self._counted:
                        yield count, None if damaged else frame
                        count += 1
                    elif _holds(self._stamps, stamp):
                        yield int(np.searchsorted(self._stamps, stamp)), None if damaged else frame

    def _packets_from(self, key: int) -> Generator[av.Packet, None, None]:
        """Some formats seek past their target, so it tries an earlier one, and last reads from the start."""
        for earlier in (0, 1, key):
            try:
                container = open_container(self.source)
            except InputError:
                return
            with container:
                try:
                    if key > earlier:
                        container.seek(self._key_orders[key - earlier], stream=container.streams.video[0])
                except av.FFmpegError:
                    continue
                rest = packets(container)
                for packet in rest:
                    stamp = packet.dts if self._counted else packet.pts
                    if packet.is_keyframe and stamp is not None and stamp >= self._keys[key]:
                        if stamp > self._keys[key]:
                            break
                        yield packet
                        yield from rest
                        yield _end(packet)
                        return


def read_video_picture(path: Path, index: int) -> np.ndarray:
    """(H, W, 3) uint8 RGB: the picture that `Video.entry` names."""
    (picture,) = open_video(path).read(np.array([index]))
    if isinstance(picture, InputError):
        raise picture
    return picture


def open_video(path: Path) -> Video:
    """Lists a file only once for as long as it stays the same."""
    status = path.stat() if path.exists() else None
    return _listed(path, status and (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2 * MOST_CAMERAS)
def _listed(path: Path, version: object) -> Video:
    return Video(path)


def _end(last: av.Packet) -> av.Packet:
    """The empty packet that makes a decoder give up the frames that it holds."""
    packet = av.Packet()
    packet.stream = last.stream
    return packet


def _holds(ascending: np.ndarray, value: int | np.integer) -> bool:
    place = np.searchsorted(ascending, value)
    return bool(place < len(ascending) and ascending[place] == value)


def _rate(times: np.ndarray, stated: float) -> float:
    """Frames a second, pauses apart. The stated rate is more exact, where it is true at all."""
    if len(times) < 2:
        return stated or 1.0
    gaps = np.diff(times)
    measured = 1 / gaps[gaps < 1.75 * np.median(gaps)].mean()
    return stated if abs(stated / measured - 1) < 0.01 else round(float(measured), 3)
