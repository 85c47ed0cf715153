"""A video's packets, known by their number in the file, since their timestamps may be anything."""

from array import array
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

from ..errors import InputError
from ..limits import MOST_SEGMENTS
from .addresses import Address, open_container, video_stream
from .clock import continuous, is_clock
from .decoding import packets
from .joined import STREAMS, Joined
from .recording import checked_size

DECODER_DELAY = 4  # pictures by which a first timestamp may be late in a file that was never cut


class Output(NamedTuple):
    number: int  # of the picture's packet
    frame: av.VideoFrame | None  # None if it is damaged
    fed: int  # the number of the last packet that the decoder had been given


class PacketIndex:
    """Lists the packets once, without decoding any.

    Attributes:
        stamps: (N,) seconds of each packet. They may be in the order of decoding.
        repaired: Whether any of them is not the packet's own presentation time.
        shown: (N,) False for those that the file's edit list hides.
        keys: Ascending numbers of the packets that are marked as keyframes.
        true_keys: The same, but none where those marks cannot be believed.
        start: The second at which the recording began, on the clock of `stamps`.
        is_cut: Whether its first pictures may be built on packets that it lacks.
        is_stream: Whether it may be split at any byte, as TS may.
        own_rate: Frames a second by the codec's headers, or 0.
        tags: The metadata of the container and of its video.
        reorders: Whether pictures may be stored in another order than they are shown.
    """

    def __init__(self, source: Path | Joined | Address) -> None:
        self.source = source
        rows, keys, marks = array("d"), [], []
        with _open(source) as container:
            stream, flags = video_stream(container), Flags(container.format.flags)
            self.is_stream = bool(flags & STREAMS)
            checked_size((stream.codec_context.height, stream.codec_context.width), source)
            lacks_headers = not stream.codec_context.width
            self._tick, self.stated_rate = float(stream.time_base or 0), float(stream.guessed_rate or 0)
            self.reorders = bool(stream.codec_context.has_b_frames)
            self.is_h264 = stream.codec_context.name == "h264"
            self.tags = {**stream.metadata, **container.metadata}
            self.own_rate = own_rate = float(stream.codec_context.framerate or 0)
            self.stated_start = (container.start_time or 0) / av.time_base
            for number, packet in enumerate(packets(container)):
                rows.extend(np.nan if each is None else each for each in (packet.pts, packet.dts))
                rows.append(packet.is_discard)
                if packet.is_keyframe:
                    keys.append(number)
                    marks.append((packet.pos, packet.size))
        if not rows:
            raise InputError(f"{source} has no pictures. Check that it is a whole video.")
        pts, dts, hidden = np.reshape(rows, (-1, 3)).T
        self._seek_stamps = np.where(np.isnan(dts), pts, dts)
        preferred = (pts, dts) if np.isnan(pts).sum() < max(1, np.isnan(dts).sum()) else (dts,)
        clocks = [
            each * self._tick for each in preferred if is_clock(each) and Flags.no_timestamps not in flags
        ]
        self.has_clock = bool(clocks or own_rate)
        if not clocks:
            clocks, self.stated_rate = [pts * np.nan], own_rate
        self.stamps = continuous(clocks[0], clocks[-1], 1 / (self.stated_rate or 1))
        self.repaired = not np.allclose(self.stamps, pts * self._tick, 0, 1e-6)
        self.shown, self.keys = hidden == 0, np.array(keys or [0])
        # A bare stream's first packet passes for a keyframe, as do all those of an MP4 that has none.
        unmarked = Flags.no_timestamps in flags or (self.reorders and len(keys) == len(pts))
        self.is_cut = bool(keys[:1] != [0] or self.stamps.argmin() > 0 or unmarked or lacks_headers)
        self.true_keys = self.keys[: 0 if unmarked else len(keys)]
        counts = Counter(marks)
        self._landmarks = {
            mark: key
            for mark, key in zip(marks, keys, strict=True)
            if counts[mark] == 1 and mark[0] is not None
        }
        self.start = self._start(self.stated_start if Flags.ts_discont in flags else 0.0)

    @cached_property
    def span(self) -> tuple[float, float, float]:
        """Its first second, its end and its step, as if no picture were stored in a neighbouring file."""
        stamps, stated = np.sort(self.stamps), 1 / (self.stated_rate or 1)
        step = float(np.median(np.diff(stamps))) if len(stamps) > 1 else 0.0
        step = stated if not step or abs(step / stated - 1) < 0.05 else step
        lags = stamps - step * np.arange(len(stamps))
        return float(np.median(lags[:15])), float(np.median(lags[-15:])) + step * len(stamps), step

    def _start(self, beginning: float) -> float:
        """A cut between keyframes leaves packets that cannot be decoded, or an empty stretch."""
        if self.keys[0] > 0 or not self.shown[0]:
            return float(self.stamps[self.shown].min(initial=np.inf))
        first, step = float(self.stamps[0]), np.ptp(self.stamps) / len(self.stamps)
        longest_group = np.diff(np.r_[self.keys, len(self.stamps)]).max()
        step = min(step, 1 / self.stated_rate) if self.stated_rate else step
        return beginning if DECODER_DELAY * step < first - beginning < longest_group * step else first

    def decode_from(self, key: int, needed: np.ndarray | None) -> Generator[Output]:
        """The decoder's pictures from `keys[key]` on. Damage lasts until the next keyframe.

        Args:
            needed: (N + 1,) by packet. Any other picture is skipped, unless later ones are built on it.
        """
        keys, tainted, broken, damaged = set(), set(), False, False
        with closing(self._read_from(key)) as following:
            for fed, packet in following:
                codec = _decoder(packet)
                codec.skip_frame = "DEFAULT" if needed is None or needed[fed] else "NONREF"
                packet.pts = packet.dts = fed  # the decoder hands it on to the picture
                if packet.is_keyframe:
                    keys.add(fed)
                if broken := broken and not packet.is_keyframe:
                    tainted.add(fed)
                try:
                    frames = codec.decode(packet if packet.size else None)
                except av.FFmpegError:
                    broken = broken or not _can_be_skipped(packet)
                    continue
                for frame in frames:
                    number = min(fed if frame.pts is None else frame.pts, len(self.stamps) - 1)
                    damaged = frame.is_corrupt or number in tainted or (damaged and number not in keys)
                    keys.discard(number)
                    yield Output(number, None if damaged else frame, fed)

    def _read_from(self, key: int) -> Generator[tuple[int, av.Packet]]:
        """Numbers and packets, then the empty packet that flushes a decoder.

        A seek may land anywhere, so packets are counted from a keyframe that is known by its place and size.
        If none comes in time, it seeks further back, and last reads from the start.
        """
        # H.264's decoder withholds pictures until they are whole, and may need the packets before.
        target = 0 if key == 0 and self.is_h264 else self.keys[key]
        for aim in dict.fromkeys(max(key - back, 0) for back in (0, 1, 4, 32, key)):
            try:
                container = _open(self.source)
            except InputError:
                return
            with container:
                stream, number = video_stream(container), None if aim else 0
                try:
                    if aim:
                        container.seek(int(self._seek_stamps[self.keys[aim]]), stream=stream)
                except av.FFmpegError, ValueError:
                    continue
                rest = packets(container)
                for packet in rest:
                    if number is None and packet.is_keyframe:
                        number = self._landmarks.get((packet.pos, packet.size))
                    if number is None:
                        continue
                    if number > target:
                        break
                    if number == target:
                        end = av.Packet()
                        end.stream = stream
                        yield from zip(range(number, len(self.stamps)), chain([packet], rest), strict=False)
                        yield len(self.stamps), end
                        return
                    number += 1


def list_packets(source: Path | Joined) -> PacketIndex:
    """Lists a file only once for as long as it stays the same."""
    paths = source.paths if isinstance(source, Joined) else [source]
    statuses = (path.stat() for path in paths if path.exists())
    return _listed(source, tuple((each.st_mtime_ns, each.st_size) for each in statuses))


@lru_cache(maxsize=2 * MOST_SEGMENTS)
def _listed(source: Path | Joined, version: object) -> PacketIndex:
    return PacketIndex(source)


def _open(source: Path | Joined | Address) -> InputContainer:
    return source.open(_lengths(source)) if isinstance(source, Joined) else open_container(source)


def _lengths(joined: Joined) -> Iterator[float]:
    """As `Joined.open` takes them, so that the pictures run on evenly."""
    for last, index in pairwise(map(list_packets, [*joined.paths, joined.paths[-1]])):
        yield last.span[1] - last.stated_start - (index.span[0] - index.stated_start)


def _decoder(packet: av.Packet) -> av.VideoCodecContext:
    return cast(av.VideoStream, packet.stream).codec_context


def _can_be_skipped(packet: av.Packet) -> bool:
    """Whether no picture is built on a packet that was refused, as when it holds only a recorder's notes."""
    codec = _decoder(packet)
    codec.skip_frame = "NONREF"
    try:
        return not codec.decode(packet)
    except av.FFmpegError:
        return False
