"""The time of day: from the machine for streams, and from what its files say for a recording."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

import numpy as np

from ..errors import InputError

STEP = 1.0  # seconds by which the machine's clock must jump to count as set
IN_UTC = re.compile(r"\d(z|[ _-]?utc)(?![a-z])", re.IGNORECASE)  # after the time in a name
FIRST_YEAR = 1990  # a clock that was never set says 1904, 1970 or 1980, or one of `UNSET_DAYS`
UNSET_DAYS = ("2000-01-01", "2001-01-01")
NO_DATE, DAY = datetime(1971, 1, 1), timedelta(days=1)  # the first stands in where a name has only a time


class LiveClock:
    """Seconds since `start` by the machine's clock, but never under `earliest` and never going back.

    After a suspend, or a clock that is set forward, they jump. After one that is set back, they run on.
    """

    def __init__(
        self,
        start: datetime | None,
        earliest: float = 0.0,
        wall: Callable[[], float] = time.time,
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        self.start = start or datetime.fromtimestamp(wall(), UTC).astimezone()
        self.earliest, self._wall, self._steady = earliest, wall, steady
        self._zero, self._offset = self.start.timestamp(), earliest - steady()
        self._machine_offset = wall() - self._zero - steady()

    def now(self) -> float:
        wall, steady = self._wall(), self._steady()
        step = wall - self._zero - steady - self._machine_offset
        if abs(step) > STEP and abs(self._wall() - wall) < STEP / 10:  # else this thread was held up
            self._machine_offset += step
            logging.getLogger("bev_plugins").warning(f"The machine's clock has jumped by {step:+.0f} s.")
        self._offset = max(self._offset, self._machine_offset)
        return self.seconds(steady)

    def seconds(self, steady: float) -> float:
        """Those of a reading of the steady clock."""
        return steady + self._offset

    def wall_time(self, seconds: float) -> datetime:
        """What the machine's clock says at that second, in the machine's time zone."""
        ahead = self._offset - self._machine_offset
        return (self.start.astimezone(UTC) + timedelta(seconds=seconds - ahead * (ahead > STEP))).astimezone()


def tagged_start(tags: Mapping[str, str], length: float) -> datetime | None:
    """When a video of `length` seconds began, by the tags of its container and its stream."""
    tags = {key.lower(): value for key, value in tags.items()}
    # Apple's tag has the zone, and stays when the file is exported.
    if moment := _tagged(tags.get("com.apple.quicktime.creationdate", "")):
        return aware(moment)
    if not (moment := _tagged(tags.get("creation_time", ""))):
        return None
    if "gopro" in tags.get("handler_name", "").lower():  # its own clock's time, marked as UTC
        moment = moment.replace(tzinfo=None)
    is_end = "com.android.version" in tags
    return (moment - timedelta(seconds=length * is_end)).astimezone()


def zone_of_names(start: datetime | None) -> tzinfo | None:
    """That of a scene's `start`. None is the machine's, which knows more than an equal UTC offset does."""
    if start is None or (
        isinstance(start.tzinfo, timezone) and start.utcoffset() == start.astimezone().utcoffset()
    ):
        return None
    return start.tzinfo


def named_clock(
    named: Sequence[datetime], files: Sequence[Path], zone: tzinfo | None = None
) -> tuple[datetime, np.ndarray]:
    """The earliest of the times in the files' names, with a UTC offset, and the (N,) true seconds since."""
    if IN_UTC.search(files[0].stem) or not if_set(min(named)):
        zone = UTC
    first, second = (
        np.array([each.replace(tzinfo=each.tzinfo or zone, fold=fold).timestamp() for each in named])
        for fold in (0, 1)
    )
    if (second < first).any():  # a time that summer time skips, so this recorder keeps none
        return named_clock(named, files, aware(min(named).replace(tzinfo=zone)).tzinfo)
    seconds = _through_repeated_hour(first, second, files) if (second > first).any() else first
    return aware(datetime.fromtimestamp(seconds.min(), zone)), (seconds - seconds.min()).round(6)


def _through_repeated_hour(first: np.ndarray, second: np.ndarray, files: Sequence[Path]) -> np.ndarray:
    """Of each file's two (N,) readings at the end of summer time, those that make the shortest recording."""
    twice, once = np.flatnonzero(second > first), first[second == first]
    twice = twice[np.argsort(first[twice])]
    # By how many of the lowest names are from the hour's second round.
    starts = np.r_[first[twice], second[twice[0]]].clip(max=once.min(initial=np.inf))
    ends = np.r_[first[twice[-1]], second[twice]].clip(min=once.max(initial=-np.inf))
    is_second = np.isin(np.arange(len(first)), twice[: (ends - starts).round(3).argmin()])
    chosen, other = np.where(is_second, second, first), np.where(is_second, first, second)[twice]
    reach = 1.5 * np.median(np.diff(np.sort(chosen))) if len(chosen) > 1 else 0
    if ((other > chosen.min() - reach) & (other < chosen.max() + reach)).any():
        raise InputError(
            f"{files[twice[0]]} to {files[twice[-1]].name} are named in an hour that came twice, as summer "
            "time ended. Move them out, or name the files in UTC, as in 20261025T003000Z. If the recorder "
            "keeps no summer time, give 'start' a fixed zone, such as Etc/GMT-1."
        )
    return chosen


def named_offsets(spans: Mapping[str, tuple[datetime, float]]) -> dict[str, float]:
    """Seconds after the earliest, of recordings with these beginnings and lengths.

    One whose names have no date is put on the day that brings it nearest to the others.
    """
    latest, seconds = max(spans.values(), default=(NO_DATE, 0.0)), {}
    for name, (began, length) in spans.items():
        if began.date() == NO_DATE.date():
            began = began.replace(tzinfo=latest[0].tzinfo)
            began += DAY * round((latest[0] - began + timedelta(seconds=latest[1] - length) / 2) / DAY)
        seconds[name] = began - latest[0]
    return {name: (each - min(seconds.values())).total_seconds() for name, each in seconds.items()}


def aware(moment: datetime) -> datetime:
    """A time without a zone is in the machine's. The offset is fixed, so that adding seconds is exact."""
    offset = moment.utcoffset()
    return moment.astimezone(None if offset is None else timezone(offset))


def _tagged(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text.partition(";")[0].strip())  # FFmpeg joins repeated tags
    except ValueError:
        return None
    return if_set(moment) if ":" in text else None


def if_set(moment: datetime) -> datetime | None:
    """None if it is from a clock that was never set, or has no date."""
    return moment if FIRST_YEAR <= moment.year < 2100 and str(moment.date()) not in UNSET_DAYS else None
