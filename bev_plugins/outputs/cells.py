"""Cells that several tables have."""

from datetime import datetime, timedelta


def text_cell(text: str) -> str:
    """Quoted, and led by an apostrophe where a spreadsheet would take it for a formula."""
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def clock_cell(start: datetime | None, time: float) -> str:
    """The wall-clock time `time` seconds after `start`, in ISO 8601. Blank if that is unknown."""
    return (start + timedelta(seconds=round(time, 3))).isoformat(timespec="milliseconds") if start else ""
