"""Cells that several tables have."""

from collections.abc import Callable
from datetime import datetime

Clock = Callable[[float], datetime]  # from seconds of footage to the wall-clock time


def text_cell(text: str) -> str:
    """Quoted, and led by an apostrophe where a spreadsheet would take it for a formula."""
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def clock_cell(clock: Clock | None, time: float) -> str:
    """In ISO 8601, or blank if it is unknown."""
    return clock(round(time, 3)).isoformat(timespec="milliseconds") if clock else ""
