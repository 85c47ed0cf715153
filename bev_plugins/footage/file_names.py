"""What the names of a camera's files say: their order, their frame numbers, or when they were taken."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from .wall_clock import DAY, NO_DATE

LAST_FRAME = 10**9
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TWO_DIGITS = r"\d\d|(?<!\d)\d(?=\D)"
DATE_PARTS = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>\d\d)",
    "m": rf"(?P<month>{TWO_DIGITS}|{'|'.join(MONTHS)})",
    "d": rf"(?P<day>{TWO_DIGITS})",
}
TO_THE_MINUTE = r"(?P<clock>(?P<hour>\d\d|\d(?=\D))\D?(?P<minute>\d\d)"
TO_THE_SECOND = TO_THE_MINUTE + r"\D?(?P<second>\d\d))(?:(?P<fraction>[.,]\d+|\D?(?:\d{3}){1,3})|\d{,2})"
HALF_OF_DAY = r"(?:\W?(?P<half>[ap])m\b)?"
START_AND_END = re.compile(r"(?<!\d)(?P<start>[0-2]\d([.:_]?)[0-5]\d\2[0-5]\d)[-~]\d\d\2\d\d\2\d\d(?!\d)")
LONGEST_SEGMENT = 3600  # seconds, of one that is named by its start and its end
HEXADECIMAL = re.compile(r"(?<![a-z\d])[\da-f]{5,}(?![a-z\d])")
CAMERA = re.compile(r"(?<![a-z])(cam|camera|ch|channel)\d\d?(?!\d)")
FASTEST_BURST = timedelta(seconds=0.016)
UNLIKE_A_COUNT = 10  # scattered numbers, of which a count would have one that ends in 60 to 99


def _patterns(orders: str, clock: str) -> list[re.Pattern]:
    dates = (r"\D?".join(DATE_PARTS[part] for part in order) for order in orders.split())
    return [re.compile(rf"(?<!\d){date}\D{{0,4}}{clock}(?!\d){HALF_OF_DAY}") for date in dates]


TIMES_ALONE = [
    re.compile(
        rf"(?<!\d)(?P<clock>(?P<hour>\d\d?)(?P<mark>[-_.: h]?)(?P<minute>\d\d){rest}(?!\d){HALF_OF_DAY}"
    )
    for rest in (r"(?:(?P=mark)|m)(?P<second>\d\d))(?P<fraction>[.,]\d+|\D?(?:\d{3}){1,3})?", r")(?!.*\d)")
]
SHORT_DATES = _patterns("ymd dmy mdy", "")
# From the least ambiguous on. Of those in one list, the one that spreads the files least is right.
STAMPS = (
    _patterns("Ymd", TO_THE_SECOND),
    [re.compile(r"(?<!\d)(?P<unix>1\d{9})(?P<fraction>[._]\d+|(?:\d{3}){,3})(?!\d)")],
    _patterns("dmY mdY", TO_THE_SECOND),
    MINUTES := _patterns("Ymd dmY mdY", TO_THE_MINUTE + ")"),
    _patterns("ymd dmy mdy", TO_THE_SECOND),
    *([pattern] for pattern in TIMES_ALONE),
)


def main_series(paths: Sequence[Path], strays: bool = True) -> list[Path]:
    """The files whose names differ only in their numbers, in order.

    With `strays`, a few others, such as copies, are passed over.
    """
    series: dict[str, list[Path]] = {}
    for path in sorted(paths, key=_numbers):
        name = re.sub(rf"(?<=\d\W)({'|'.join(MONTHS)})(?=\W\d)", "0", path.stem.lower())
        # After a time, recorders put an id or the file's size.
        name = re.sub(r"(?<=\d{6}[-_]).*", lambda rest: HEXADECIMAL.sub("0", rest[0]), name)
        series.setdefault(re.sub(r"\d+(\W?[ap]m\b)?", "0", name), []).append(path)
    files, *others = sorted(series.values(), key=len, reverse=True)
    if others and (not strays or 2 * len(others[0]) > len(files)):
        raise InputError(
            f"{files[0].parent} holds two series, of {files[0].name} and of {others[0][0].name}. "
            "Give each its own folder. If they are one camera's videos, list them in order under 'source'."
        )
    cameras = [match[0] for path in files if (match := CAMERA.search(path.stem.lower()))]
    if 1 < len(set(cameras)) < len(cameras) == len(files):
        raise _several_cameras(files[0].parent, sorted(set(cameras)))
    return files


def frame_numbers(paths: Sequence[Path]) -> list[int]:
    """The one number that changes from name to name, as in cam2_0012_rgb.jpg."""
    numbers = list(map(_numbers, paths))
    changing = [column for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    frames = list(changing[0]) if changing else [each[-1] for each in numbers]
    if len(changing) > 1 or max(frames) > LAST_FRAME:
        raise InputError(
            f"Names like {paths[-1]} give no frame number or time: they may be of several cameras. Keep one "
            "camera in a folder, and name its images like 0012.jpg or 20260504_115945.jpg."
        )
    found: dict[int, Path] = {}
    for frame, path in zip(frames, paths, strict=True):
        if found.setdefault(frame, path) != path:
            raise InputError(f"{found[frame]} and {path.name} are the same frame. Remove one.")
    return frames


def before_missing(paths: Sequence[Path]) -> set[Path]:
    """Those of the ordered files after which an otherwise unbroken count skips a number or two."""
    steps = [sum(_numbers(later)) - sum(_numbers(earlier)) for earlier, later in pairwise(paths)]
    counted = steps.count(1) >= max(2, len(steps) / 2)
    return {path for path, step in zip(paths, steps, strict=False) if counted and step in (2, 3)}


def named_times(paths: Sequence[Path], fps: float | None, videos: bool = False) -> list[datetime] | None:
    """When each file was taken. None unless every name says, and what differs among them is no count.

    Times with no date are on `NO_DATE`, or after midnight on the next day.
    """
    if not (readings := _readings(paths, videos)):
        return None
    times, matches = min(readings, key=lambda each: max(each[0]) - min(each[0]))
    if matches[0].re in TIMES_ALONE:
        times = _through_midnight(times)
        if not _are_times(times, matches, paths[0], fps, videos):
            return None
    found = sorted(zip(times, (match.string[: match.start()] for match in matches), strict=True))
    # Before the time may stand the number of an event, which never returns, or that of a camera.
    prefixes = [prefix for prefix, _ in groupby(prefix for _, prefix in found)]
    if _is_count(sorted(times), matches, fps, videos) and not (videos and len(prefixes) > 1):
        return None
    if len(prefixes) > len(set(prefixes)):
        raise _several_cameras(paths[0].parent, prefixes)
    return times


def name_precision(paths: Sequence[Path]) -> float:
    """The seconds by which a video may start after the time in its name."""
    readings = _readings(paths, videos=True)
    return 1.0 if not readings or {"second", "unix"} & {*readings[0][1][0].re.groupindex} else 60.0


def _readings(paths: Sequence[Path], videos: bool) -> list[tuple[list[datetime], list[re.Match]]]:
    """Those of the least ambiguous kind of stamp that every name has."""
    stems = [path.stem.lower() for path in paths]
    stems = _without_end_times(stems) if videos else stems
    kinds = ([each for pattern in patterns if (each := _reading(pattern, stems))] for patterns in STAMPS)
    return next(filter(None, kinds), [])


def _without_end_times(stems: list[str]) -> list[str]:
    """In 11.09.00-11.10.00, the start could pass for a date. A date would stay the same from name to name."""
    spans = [match[0] for stem in stems if (match := START_AND_END.search(stem))]
    if len(spans) < len(stems) or not (spans[1:] or "." in spans[0]):
        return stems
    starts, ends = (
        np.array([re.findall(r"\d\d", each) for each in spans], int).reshape(-1, 2, 3).dot([3600, 60, 1]).T
    )
    lengths = (ends - starts) % DAY.total_seconds()
    if (
        len(set(starts)) < len(stems)
        or starts.max() >= DAY.total_seconds()
        or lengths.max() > LONGEST_SEGMENT
    ):
        return stems
    return [START_AND_END.sub(r"\g<start>", stem) for stem in stems]


def may_be_dates(paths: Sequence[Path]) -> bool:
    """Whether every name could be a date with two digits for the year, all within a year."""
    stems = [path.stem.lower() for path in paths]
    readings = filter(None, (_reading(pattern, stems) for pattern in SHORT_DATES))
    return any(max(days) - min(days) < 366 * DAY for days, _ in readings)


def _several_cameras(folder: Path, names: Sequence[str]) -> InputError:
    first, second = names[:2]
    return InputError(f"{folder} holds several cameras, '{first}' and '{second}'. Give each its own folder.")


def _reading(pattern: re.Pattern, stems: Sequence[str]) -> tuple[list[datetime], list[re.Match]] | None:
    """Each name's time and where it stands, if all have a valid one."""
    matches = []
    for stem in stems:
        if not (match := pattern.search(stem)):
            return None
        matches.append(match)
    try:
        times = [_whole_seconds(match.groupdict()) for match in matches]
    except ValueError:  # a count that follows a date, or another order of day and month
        return None
    fractions = _fractions([match.groupdict().get("fraction") or "" for match in matches])
    return [time + timedelta(seconds=part) for time, part in zip(times, fractions, strict=True)], matches


def _whole_seconds(parts: dict[str, str]) -> datetime:
    if "unix" in parts:
        return datetime.fromtimestamp(int(parts["unix"]), UTC)
    hour, minute, second = (int(parts.get(name, 0)) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    if "year" not in parts:
        return NO_DATE.replace(hour=hour, minute=minute, second=second)
    year = int(parts["year"])
    month = MONTHS.index(parts["month"]) + 1 if parts["month"].isalpha() else int(parts["month"])
    return datetime(year + 2000 * (year < 100), month, int(parts["day"]), hour, minute, second)


def _through_midnight(times: list[datetime]) -> list[datetime]:
    """Moves the early ones to the next day, if the series evidently began after its longest break."""
    ordered = sorted(times)
    longest, start = max(((b - a, b) for a, b in pairwise(ordered)), default=(timedelta(), NO_DATE))
    at_midnight = ordered[0] + DAY - ordered[-1]
    passes = longest > DAY / 2 or longest > max(DAY / 4, 20 * at_midnight)
    return [time + DAY * (passes and time < start) for time in times]


def _are_times(
    times: list[datetime], matches: Sequence[re.Match], path: Path, fps: float | None, videos: bool
) -> bool:
    """Whether numbers that could all be times of day are no count."""
    first, ordered = matches[0], sorted({time.replace(microsecond=0) for time in times})
    has_seconds = "second" in first.re.groupindex
    tick, digits = (1, "%H%M%S") if has_seconds else (60, "%H%M")
    steps = [
        ((b - a).total_seconds() / tick, int(b.strftime(digits)) - int(a.strftime(digits)))
        for a, b in pairwise(ordered)
    ]
    if fps and not steps and len(times) > 1:  # what follows the one time is a count
        return False
    # A clock keeps its pace where the number leaps, from 59 to 00.
    leaps = any(abs(a[0] - b[0]) <= 1 and abs(a[1] - b[1]) > 30 for a, b in pairwise(steps))
    firsts = {next(group).second for _, group in groupby(ordered, lambda time: (time.hour, time.minute))}
    has_fractions = (
        len({time.microsecond for time in times}) > 1 and ordered[0].hour and not first[0].isdigit()
    )
    is_marked = first["mark"] not in ("", "_")
    if leaps or len(firsts) >= UNLIKE_A_COUNT or (has_seconds and (is_marked or has_fractions)):
        return True
    is_padded = any(time.hour < 10 for time in ordered) and ordered[0].day == ordered[-1].day
    if is_padded or not has_seconds or "frame" in first.string or (videos and (1, 1) in steps):
        return False
    if fps and steps:
        raise InputError(
            f"Names like {path} may be times of day, or frame numbers. If they are times, remove 'fps' or "
            "put the date before them. Otherwise put 'frame' before them."
        )
    return not fps


def _fractions(texts: Sequence[str]) -> list[float]:
    """Seconds. All are 0 if the digits are not padded, as _50 beside _100, and so give only an order."""
    digits = [re.sub(r"\D", "", text) for text in texts]
    are_decimals = all(text[:1] in ".," for text in texts)
    widths = {len(each) for each in digits if each or not are_decimals}
    are_trimmed = are_decimals and not any(each[1:].endswith("0") for each in digits)
    return [float(f"0.{each}") * (len(widths) < 2 or are_trimmed) for each in digits]


def _is_count(times: list[datetime], matches: Sequence[re.Match], fps: float | None, videos: bool) -> bool:
    """A count can look like the fraction of one second, or like the time soon after midnight."""
    if len(times) < 2:
        return matches[0].re in MINUTES or (bool(fps) and int(times[0].strftime("%H%M%S")) <= 1)
    gaps = {later - earlier for earlier, later in pairwise(times)}
    if times[0].replace(microsecond=0) == times[-1].replace(microsecond=0):
        return videos or min(gaps) < FASTEST_BURST
    clocks = [match.groupdict().get("clock", "") for match in matches]
    if times[0].date() != times[-1].date() or not all(map(str.isdecimal, clocks)):
        return False
    numbers = sorted(map(int, clocks))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    from_start = numbers[0] <= 1 and steps == {1}
    if matches[0].re in MINUTES:
        counts_on = steps == {1} or times[-1].hour == 0
        return from_start or (counts_on if videos else bool(fps) and times[0].hour in (0, times[-1].hour))
    return len(steps) == 1 < len(gaps) or (from_start and (videos or (fps or 1) != 1))


def _numbers(path: Path) -> list[int]:
    return list(map(int, re.findall(r"\d+", path.stem)))
