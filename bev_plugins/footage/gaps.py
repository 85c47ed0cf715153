"""Where recordings have no pictures. Their timestamps say so, with nothing decoded."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from ..limits import LONGEST_UNSEEN
from .clock import durations
from .recording import Recording

LONGEST_STEP = 1.5  # times a camera's usual interval; a longer one is a gap
MARKED = 10  # seconds at the start of a pause that get an instant each


class Gap(NamedTuple):
    first: int  # frame
    back: int | None  # the frame at which the camera has a picture again
    cause: str


def before_pauses(frames: np.ndarray, fps: float) -> np.ndarray:
    """The indices of those of the footage's (N,) frames after which every camera pauses."""
    times = frames / fps
    return np.flatnonzero(np.diff(times) > durations(times, 1 / fps, LONGEST_UNSEEN)[1:] + 1e-6)


def gaps_of(recording: Recording, offset: float, frames: np.ndarray, fps: float) -> Iterator[Gap]:
    """Where it has no picture for the footage's (N,) frames, or pauses. Being slow is no gap."""
    pauses = before_pauses(frames, fps)
    missing = np.insert(recording.nearest(frames / fps - offset, fps) < 0, pauses + 1, True)
    frames = np.insert(frames, pauses + 1, frames[pauses] + 1)
    starts, stops = np.flatnonzero(np.diff(np.r_[False, missing, False])).reshape(-1, 2).T
    times, usual = recording.times + offset, recording.interval
    following = np.searchsorted(times, frames[starts] / fps)
    lengths = np.diff(np.r_[-np.inf, times, np.inf])[following]
    long = lengths > LONGEST_STEP * usual
    for start, stop, index, length in zip(
        starts[long], stops[long], following[long], lengths[long], strict=True
    ):
        first, back = int(frames[start]), int(frames[stop]) if stop < len(frames) else None
        if back is None:
            if frames[-1] / fps - times[-1] > 0.99 * usual:
                yield Gap(first, None, "Its recording has ended.")
        elif index:
            yield Gap(first, back, f"Its recording has a gap of {length:.1f} s.")
        elif times[0] - first / fps > 0.99 * usual:
            yield Gap(first, back, "Its recording starts later.")


def touches(gap: Gap, frames: np.ndarray, fps: float) -> bool:
    """Whether the gap is in a stretch that (N,) ascending frames are taken from."""
    near = np.searchsorted(frames, gap.first - LONGEST_UNSEEN * fps)
    return bool(frames[-1] >= gap.first and (gap.back is None or frames[near] < gap.back))


def pause_marks(frames: np.ndarray, fps: float, wanted: Container[int] | None) -> list[int]:
    """A wanted frame for each of the first seconds of each pause among the footage's (N,) frames."""
    second, marks = max(1, round(fps)), []
    for index in before_pauses(frames, fps):
        paused = range(frames[index] + 1, frames[index + 1])[: MARKED * second]
        for start in range(0, len(paused), second):
            marks += [each for each in paused[start : start + second] if wanted is None or each in wanted][:1]
    return marks
