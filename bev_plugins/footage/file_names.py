"""What the names of a camera's files say: their order, their frame numbers, or when they were taken."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from ..errors import InputError

LAST_FRAME = 10**9
DATE_AND_TIME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)\D?(?P<month>\d\d)\D?(?P<day>\d\d)\D{0,4}"
    r"(?P<hour>\d\d|\d(?=\D))\D?(?P<minute>\d\d)\D?(?P<second>\d\d)"
    r"(?:(?P<fraction>[.,]\d+|\D?(?:\d{3}){1,3})|\d{,2})(?!\d)(?:\W?(?P<half>[ap])m\b)?"
)
UNIX_TIME = re.compile(r"(?<!\d)(?P<seconds>1\d{9})(?P<fraction>[._]\d+|(?:\d{3}){,3})(?!\d)")
YEAR_LAST = re.compile(r"(?<!\d)\d\d?\D\d\d?\D20\d\d\D+\d\d?\D?\d\d\D?\d\d(?!\d)")


def main_series(paths: Sequence[Path], strays: bool = True) -> list[Path]:
    """The files whose names differ only in their numbers, in order.

    With `strays`, a few others, such as copies, are passed over.
    """
    series: dict[str, list[Path]] = {}
    for path in sorted(paths, key=_numbers):
        series.setdefault(re.sub(r"\d+(\W?[ap]m\b)?", "0", path.stem.lower()), []).append(path)
    files, *others = sorted(series.values(), key=len, reverse=True)
    if others and (not strays or 2 * len(others[0]) > len(files)):
        raise InputError(
            f"{files[0].parent} holds two series, of {files[0].name} and of {others[0][0].name}. "
            "Give each its own folder."
        )
    return files


def frame_numbers(paths: Sequence[Path]) -> list[int]:
    """The one number that changes from name to name, as in cam2_0012_rgb.jpg."""
    numbers = list(map(_numbers, paths))
    changing = [column for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    frames = list(changing[0]) if changing else [each[-1] for each in numbers]
    clocks = {match[0] for path in paths if (match := YEAR_LAST.search(path.stem))}
    if len(changing) > 1 or max(frames) > LAST_FRAME or len(clocks) > 1:
        raise InputError(
            f"Names like {paths[-1]} give no frame number or time: they may be of several cameras. Keep one "
            "camera in a folder, and name its images like 0012.jpg or 20260504_115945.jpg."
        )
    found: dict[int, Path] = {}
    for frame, path in zip(frames, paths, strict=True):
        if found.setdefault(frame, path) != path:
            raise InputError(f"{found[frame]} and {path.name} are the same frame. Remove one.")
    return frames


def named_times(paths: Sequence[Path]) -> list[datetime] | None:
    """When each file was taken. None unless every name says, and they do not all say the same."""
    found = []
    for path in paths:
        if not (each := _named_time(path.stem.lower())):
            return None
        found.append(each)
    times = [time for time, _ in found]
    if len(set(found)) == 1 and len(found) > 1:
        return None
    # Before the time may stand the number of an event, which never returns, or that of a camera.
    prefixes = [prefix for prefix, _ in groupby(prefix for _, prefix in sorted(found))]
    if len(prefixes) > len(set(prefixes)):
        raise InputError(
            f"{paths[0].parent} holds several cameras, '{prefixes[0]}' and '{prefixes[1]}'. "
            "Give each its own folder."
        )
    return times


def _named_time(stem: str) -> tuple[datetime, str] | None:
    """The time, and the text before it."""
    if match := DATE_AND_TIME.search(stem):
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"] == "p")
        try:
            time = datetime(year, month, day, hour, minute, second)
        except ValueError:  # a count that follows a date
            return None
    elif match := UNIX_TIME.search(stem):
        time = datetime.fromtimestamp(int(match["seconds"]), UTC).astimezone().replace(tzinfo=None)
    else:
        return None
    fraction = float("0." + re.sub(r"\D", "", match["fraction"] or ""))
    return time + timedelta(seconds=fraction), stem[: match.start()]


def _numbers(path: Path) -> list[int]:
    return list(map(int, re.findall(r"\d+", path.stem)))
