"""A choice of frame numbers, as users type it."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .errors import InputError


@dataclass(frozen=True)
class FrameRanges:
    ranges: tuple[range, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `N` or `START:STOP[:STEP]`, or several with commas. STOP is left out, as in Python."""
        ranges = tuple(_parse_range(part) for part in re.sub(r" *([:,]) *", r"\1", text.strip()).split(","))
        if not all(ranges):
            raise InputError(
                f"{text[:80]!r} names no range of frames. Write START:STOP:STEP, as in 1800:2000:5."
            )
        return cls(ranges)

    def __contains__(self, frame: Any) -> bool:
        return any(int(frame) in frames for frames in self.ranges)


def spread_evenly(frames: Sequence[int], count: int) -> list[int]:
    """Up to `count` of them, the first and the last included."""
    count = min(count, len(frames))
    return [frames[round(k * (len(frames) - 1) / max(count - 1, 1))] for k in range(count)]


def _parse_range(text: str) -> range:
    """Empty if the text is not a range."""
    if re.fullmatch(r"\d{1,18}", text):
        return range(int(text), int(text) + 1)
    if match := re.fullmatch(r"(\d{,18}):(\d{,18})(?::([1-9]\d{,17}))?", text):
        return range(int(match[1] or 0), int(match[2] or sys.maxsize), int(match[3] or 1))
    return range(0)
