"""A date and a time of day, as people type them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from .validation import Mistake, text

EXAMPLE = "Write it like 2027-03-01 14:00:00+01:00"
MOMENT = re.compile(
    r"(?P<date>.+?)(?:[\s,_]+(?:at )?|t)(?P<hour>\d\d?)[:.h-]?(?P<minute>\d\d)"
    r"(?:[:.]?(?P<second>\d\d)|-(?P<dashed>\d\d)(?![:\d]))?(?:[.,](?P<fraction>\d+))?"
    r" ?(?P<half>[ap](?=\.?m\b))?(?:\.?m\.?)? ?(?P<zone>[a-z][\w/+:-]*|[+-][\d:]+)?"
)
OFFSET = re.compile(r"(?:z|utc|gmt)?(?:([+-])(\d\d?):?([0-5]\d)?)?")
DAY_FIRST, MONTH_FIRST = "%d %m %Y", "%m %d %Y"
DATES = ("%Y %m %d", "%Y%m%d", DAY_FIRST, MONTH_FIRST, "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
YEARS = range(1971, 2200)


def moment(value: Any, key: str) -> datetime:
    """It has no zone if none was typed. A named one is kept, as it says when summer time changes."""
    found = value if isinstance(value, datetime) else _parse(text(value, key), key)
    if found.year not in YEARS:
        raise Mistake(f"{key} is in the year {found.year}. {EXAMPLE}.")
    if (offset := found.utcoffset()) is None or getattr(found.tzinfo, "key", None):
        return found
    return found.replace(tzinfo=timezone(offset))


def _parse(typed: str, key: str) -> datetime:
    typed = re.sub(r" (?=[+-])", "", " ".join(typed.lower().replace("\N{MINUS SIGN}", "-").split()))
    if re.fullmatch(r"1\d{9}(\.\d+)?", typed):
        return datetime.fromtimestamp(float(typed), UTC)
    if not (match := MOMENT.fullmatch(typed)):
        raise Mistake(f"{key} is not a date with a time of day. {EXAMPLE}.")
    if match["dashed"] and ":" in typed[match.start("hour") : match.end("minute")]:  # as in 14:00-05
        match = MOMENT.fullmatch(f"{typed[: match.end('minute')]}:00{typed[match.end('minute') :]}") or match
    hour, days = int(match["hour"]), set()
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    for form in DATES:
        if not (form == MONTH_FIRST and "." in match["date"]):
            with suppress(ValueError):
                days.add(datetime.strptime(" ".join(re.findall(r"\w+", match["date"])), form))
    if len(days) > 1:
        raise Mistake(f"{key} may be {' or '.join(f'{day:%Y-%m-%d}' for day in sorted(days))}. {EXAMPLE}.")
    try:
        second, fraction = int(match["second"] or match["dashed"] or 0), match["fraction"] or "0"
        clock = time(hour, int(match["minute"]), second, int(fraction[:6].ljust(6, "0")))
        local = datetime.combine(days.pop(), clock)
    except KeyError, ValueError:
        raise Mistake(f"{key} is not a date with a time of day. {EXAMPLE}.") from None
    return _in_zone(local, match["zone"], key) if match["zone"] else local


def _in_zone(local: datetime, zone: str, key: str) -> datetime:
    if (offset := OFFSET.fullmatch(zone)) and int(offset[2] or 0) <= 14:
        shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return local.replace(tzinfo=timezone(-shift if offset[1] == "-" else shift))
    # An abbreviation is not enough: CST and IST each stand for several zones.
    for name in available_timezones():
        if "/" in name and name.lower() == zone:
            return local.replace(tzinfo=ZoneInfo(name))
    raise Mistake(f"the time zone of {key} is unclear. {EXAMPLE}, or name a zone such as Europe/Berlin.")
