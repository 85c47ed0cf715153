"""The time of day: from the machine for streams, and from what its files say for a recording."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

STEP = 1.0  # seconds by which the machine's clock must jump to count as set
IN_UTC = re.compile(r"\d(z|[ _-]?utc)(?![a-z])", re.IGNORECASE)  # after the time in a name
FIRST_YEAR = 1990  # a clock that was never set says 1904, 1970 or 1980, or one of `UNSET_DAYS`
UNSET_DAYS = ("2000-01-01", "2001-01-01")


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


def named_start(moment: datetime | None, file: Path) -> datetime | None:
    """The time that was read from that file's name, with a zone."""
    if moment is None or not _is_set(moment):
        return None
    if moment.tzinfo:  # a Unix time
        return moment.astimezone()
    return aware(moment.replace(tzinfo=UTC) if IN_UTC.search(file.stem) else moment)


def aware(moment: datetime) -> datetime:
    """A time without a zone is in the machine's. The offset is fixed, so that adding seconds is exact."""
    offset = moment.utcoffset()
    return moment.astimezone(None if offset is None else timezone(offset))


def _tagged(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text.partition(";")[0].strip())  # FFmpeg joins repeated tags
    except ValueError:
        return None
    return moment if ":" in text and _is_set(moment) else None


def _is_set(moment: datetime) -> bool:
    return FIRST_YEAR <= moment.year < 2100 and str(moment.date()) not in UNSET_DAYS
