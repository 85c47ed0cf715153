"""A video file, read in order or at random with the same result.

One rule holds for every container. The pictures are those of a plain decode, in the order in which the
decoder gives them. The timestamps of their packets, sorted, are the *slots* that they fill.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from ..errors import InputError
from ..images import depth_of
from ..limits import FRAME_RATES, MOST_SEGMENTS
from .addresses import Address
from .clock import REORDERING, fit_clock
from .decoding import to_image, to_levels
from .file_names import named_times
from .joined import Joined
from .packets import Output, PacketIndex, list_packets
from .recording import Decoded, Recording, checked_size, depth_samples, of_size
from .wall_clock import if_set, named_clock, tagged_start

SEEK_GAIN = 16  # pictures that a seek must save
SURVEYED = 24  # pictures decoded on opening
HIDDEN = -1  # the slot of a packet that is decoded but not shown


class _PlacedFrame(NamedTuple):
    slot: int
    frame: av.VideoFrame | None  # None if it is damaged
    in_place: bool  # whether the slot is that of its own packet


class Video(Recording):
    """Opening it lists the packets, and decodes the first few.

    Attributes:
        start: Second 0 on the file's own clock, which may run on from that of another file.
        has_clock: False for a bare stream that states no rate. It needs `at_rate`.
    """

    def __init__(self, source: PacketIndex | Address) -> None:
        self._index = source if isinstance(source, PacketIndex) else PacketIndex(source)
        self.source = self._index.source
        self.has_clock = self._index.has_clock
        stamps, shown = self._index.stamps, np.flatnonzero(self._index.shown)
        self._packets = shown[np.argsort(stamps[shown], kind="stable")]  # by slot
        self._slots = np.full(len(stamps), HIDDEN)  # by packet
        self._slots[self._packets] = np.arange(len(shown))
        self._key_slots = np.maximum.accumulate(self._slots[self._index.keys])
        self._exact = False  # whether each picture is known to fill its own packet's slot
        first, self._filled, in_place = self._survey()

        stamps = stamps[self._packets[self._filled]]
        times, self.rate = fit_clock(stamps, self._index.stated_rate)
        if not FRAME_RATES[0] <= self.rate <= FRAME_RATES[1]:
            raise InputError(
                f"{self.source} has {self.rate:g} pictures a second, and the limits are {FRAME_RATES[0]:g} "
                f"to {FRAME_RATES[1]:g}. Re-encode it at its true rate."
            )
        self.start = min(self._index.start, stamps[0])
        self.times = times + stamps[0] - self.start
        self.tagged_start = tagged_start(self._index.tags, float(self.times[-1]) + 1 / self.rate)
        if isinstance(self.source, Path) and (moments := named_times([self.source], None, videos=True)):
            self.named_start = if_set(named_clock(moments, [self.source])[0])
        regular = not self._index.repaired and np.allclose(times, stamps - stamps[0], 0, 0.5 / self.rate)
        self._exact = in_place and (regular or not self._index.reorders)
        levels = to_levels(first, self.source)
        self.size, self._depth = checked_size(levels.shape, self.source), 8
        if levels.dtype != np.uint8:
            frames = (each.frame for each in self._pictures(self._filled[depth_samples(len(times))]) if each)
            self._depth = max(depth_of(to_levels(frame or first, self.source)) for frame in frames)

    def entry(self, index: int) -> str:
        return f"{self.source.text if isinstance(self.source, Joined) else self.source}#frame={index}"

    def at_rate(self, fps: float) -> Self:
        """The same pictures, `fps` a second."""
        video = copy(self)
        video.times, video.rate = self.times * self.rate / fps, fps
        return video

    def read(self, indices: np.ndarray) -> Generator[Decoded]:
        with closing(self._pictures(self._filled[indices])) as pictures:
            for index, picture in zip(indices, pictures, strict=True):
                if picture and picture.frame:
                    yield of_size(to_image(picture.frame, self.source, self._depth), self.size, self.source)
                elif picture:
                    yield InputError(f"Picture {index} of {self.source} is damaged. Copy the video again.")
                else:
                    yield InputError(f"{self.source} gives no picture at {self.times[index]:.2f} s.")

    def _survey(self) -> tuple[av.VideoFrame, np.ndarray, bool]:
        """The first picture, the slots that have one, and whether the timestamps are in the right order.

        A packet usually holds one picture. Where the first few do not, as with fields, all are decoded.
        """
        first, slots, in_place, damaged = None, [], True, False
        with closing(self._decode(0)) as pictures:
            for picture in pictures:
                if first := first or picture.frame:
                    slots.append(picture.slot)
                    in_place, damaged = in_place and picture.in_place, damaged or not picture.frame
                    if len(slots) == SURVEYED and (damaged or slots[-1] - slots[0] < SURVEYED):
                        slots[1:] = range(slots[0] + 1, len(self._packets))
                        break
        if first is None:
            raise InputError(f"{self.source} cannot be decoded. Check that it is a whole video.")
        swapped = np.diff(self._packets[slots]) < 0
        proven = swapped[: SURVEYED - 1].any() if self._index.reorders else not swapped.any()
        return first, np.array(slots), bool(in_place and proven)

    def _pictures(self, slots: np.ndarray) -> Generator[_PlacedFrame | None]:
        """One for each of the ascending slots. It seeks wherever that saves enough decoding."""
        if len(slots):
            keys = np.searchsorted(self._key_slots, slots, "right" if self._exact else "left").clip(1) - 1
            seeks = np.flatnonzero(self._key_slots[keys[1:]] - slots[:-1] > SEEK_GAIN) + 1
            for run, key in zip(np.split(slots, seeks), keys[np.r_[0, seeks]], strict=True):
                yield from self._run(run, int(key))

    def _run(self, slots: np.ndarray, key: int) -> Iterator[_PlacedFrame | None]:
        """Starts from ever earlier keyframes, until the decoder has recovered in time for the first slot."""
        back = 1
        while True:
            with closing(self._decode(key, slots)) as pictures:
                picture = next(pictures, None)
                if key == 0 or (picture and picture.slot <= slots[0]):
                    for slot in slots:
                        while picture and picture.slot < slot:
                            picture = next(pictures, None)
                        yield picture if picture and picture.slot == slot else None
                    return
            key, back = max(key - back, 0), 2 * back

    def _decode(self, key: int, wanted: np.ndarray | None = None) -> Generator[_PlacedFrame]:
        """By ascending slot, those pictures from that keyframe on that are the same as in a plain decode."""
        needed = None
        if self._exact and self._index.reorders and wanted is not None:
            needed = np.zeros(len(self._slots) + 1, bool)
            needed[self._packets[wanted]] = True
        # Where H.264 refreshes its picture in stripes, no picture is a keyframe, and two rounds are needed.
        refreshed = (
            self._key_slots[key + 2] if self._index.is_h264 and key + 2 < len(self._key_slots) else np.inf
        )
        recovered = key == 0
        with closing(self._index.decode_from(key, needed)) as decoded:
            for group in self._groups(decoded, key):
                recovers = any(p.frame and (p.frame.key_frame or p.slot >= refreshed) for p in group)
                # A keyframe's group lacks the pictures that are shown before it, so its slots may be wrong.
                if recovered or (recovers and self._exact):
                    yield from group
                elif wanted is not None and any(picture.slot >= wanted[0] for picture in group):
                    return
                recovered |= recovers

    def _groups(self, decoded: Iterator[Output], key: int) -> Iterator[list[_PlacedFrame]]:
        """The pictures, held back until each packet with an earlier slot has given its own, or never will."""
        waiting = max(self._key_slots[key] - REORDERING, 0)  # the first slot whose packet may yet give one
        given: set[int] = set()
        held: list[tuple[int, av.VideoFrame | None]] = []

        def release() -> list[_PlacedFrame]:
            slots = sorted(own for own, _ in held)
            return [
                _PlacedFrame(slot, frame, slot == own) for slot, (own, frame) in zip(slots, held, strict=True)
            ]

        for number, frame, fed in decoded:
            if (slot := int(self._slots[number])) < waiting or slot in given:
                continue
            held.append((slot, frame))
            if not self._exact:
                given.add(slot)
                oldest = max(self._index.keys[key], fed - REORDERING)
                while waiting < len(self._packets) and (waiting in given or self._packets[waiting] < oldest):
                    given.discard(waiting)
                    waiting += 1
            if not given:
                yield release()
                held.clear()
        yield release()


def read_video_picture(path: Path, index: int) -> np.ndarray:
    """(H, W, 3) uint8 RGB: the picture that `Video.entry` names."""
    (picture,) = open_video(Joined.parse(str(path))).read(np.array([index]))
    if isinstance(picture, InputError):
        raise picture
    return picture


def open_video(source: Path | Joined) -> Video:
    """Opens a file only once for as long as it stays the same."""
    return _opened(list_packets(source))


_opened = lru_cache(maxsize=MOST_SEGMENTS)(Video)
