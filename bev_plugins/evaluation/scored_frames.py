"""Which frames to score. A frame with no row may be empty, or never have been looked at."""

import math
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from ..errors import InputError
from ..frames import FrameRanges

RESULT_FRAMES = "result"  # the choice of frames that the result has rows for
# Each benchmark's ground-truth file covers all its frames, and results cover only the test frames.
BENCHMARK_SPLITS = ((range(0, 2000, 5), range(1800, 2000, 5)), (range(400), range(360, 400)))
FEWEST_FOR_A_STEP = 10  # frames that show, beyond chance, that only every Nth was labelled


@dataclass(frozen=True)
class Coverage:
    """The frames that a file has rows for. With `is_listed`, no other frame was looked at."""

    frames: Set[int]
    is_listed: bool

    @cached_property
    def span(self) -> range:
        """From the first frame to the last, in the longest step that meets them all."""
        first, last = min(self.frames, default=0), max(self.frames, default=-1)
        return range(first, last + 1, math.gcd(*(frame - first for frame in self.frames)) or 1)

    def describe(self) -> str:
        span, count = self.span, len(self.frames)
        return f"{count} frame{'s' * (count != 1)}" + (f" from {span[0]} to {span[-1]}" if count else "")


def labelled_frames(truth: Coverage, frames: Set[int]) -> set[int]:
    """Those of `frames` for which the truth says who is there, which may be nobody."""
    if truth.is_listed:
        return set(frames & truth.frames)
    span = truth.span if len(truth.frames) >= FEWEST_FOR_A_STEP else range(0)
    return {frame for frame in frames if (frame - span.start) % span.step == 0}


def frames_to_score(truth: Coverage, result: Coverage, chosen: str | None, in_cells: bool) -> set[int]:
    """The frames to score. Without a `chosen` range, it refuses where the score would rest on a guess."""
    detected = labelled_frames(truth, result.frames)
    if chosen is not None:
        if chosen.strip().lower() == RESULT_FRAMES:
            return detected
        ranges = FrameRanges.parse(chosen)
        return {frame for frame in {*truth.frames, *detected} if frame in ranges}
    tested = [test for whole, test in BENCHMARK_SPLITS if truth.frames == set(whole) and in_cells]
    if tested and detected == set(tested[0]):
        return detected
    if result.is_listed and (absent := truth.frames - result.frames):
        raise InputError(
            f"The result has no row for {len(absent)} of the {len(truth.frames)} labelled frames. Score only "
            f"its own with --frames {_own_frames(truth, result)}, or count the others as missed with "
            f"--frames {_typed(truth.span)}."
        )
    if result.frames and _may_be_untested(truth, result):
        raise _ambiguous(truth, result, "tested", tested[0] if tested else result.span)
    beyond = not in_cells and any(not truth.span.start <= frame < truth.span.stop for frame in detected)
    if truth.frames and (beyond or 2 * len(truth.frames) < len({*truth.frames, *detected})):
        raise _ambiguous(truth, result, "labelled", truth.span)
    return {*truth.frames, *detected}


def _may_be_untested(truth: Coverage, result: Coverage) -> bool:
    """Whether the result lacks labelled frames at either end, or most of them, or all but every Nth."""
    span, absent = result.span, truth.frames - result.frames
    within = span if len(result.frames) > 2 else range(span.start, span.stop)
    return 2 * len(absent) > len(truth.frames) or any(frame not in within for frame in absent)


def _own_frames(truth: Coverage, result: Coverage) -> str:
    """What to type for the result's frames."""
    span = result.span
    is_exact = span and not any(frame in span for frame in truth.frames - result.frames)
    return _typed(span) if is_exact else RESULT_FRAMES


def _ambiguous(truth: Coverage, result: Coverage, done: str, likely: range) -> InputError:
    return InputError(
        f"The frames to score are ambiguous: the ground truth has {truth.describe()}, the result "
        f"{result.describe()}. Say which were {done}, as in --frames {_typed(likely)}."
    )


def _typed(frames: range) -> str:
    return f"{frames.start}:{frames.stop}" + f":{frames.step}" * (frames.step > 1)
