"""Counts and dwell times for named zones, as CSV files."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..analysis.zones import Visit, ZoneVisits
from ..files import growing_file, write_text
from ..geometry import inside_regions
from ..people import People
from ..pipeline import Result

COUNTS, VISITS, SUMMARY = ZONE_FILES = ("zone_counts.csv", "zone_visits.csv", "zones.csv")
SUMMARY_HEADER = "zone,visits,mean_dwell,longest_dwell,person_seconds,mean_count,peak_count\n"


def text_cell(text: str) -> str:
    """Quoted, and led by an apostrophe where a spreadsheet would take it for a formula."""
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + text.replace('"', '""') + '"'


class _Zone:
    """One zone's running totals. Its methods return rows."""

    def __init__(self, name: str, corners: np.ndarray) -> None:
        self.cell, self.corners, self.follower = text_cell(name), corners, ZoneVisits()
        self.visits = self.peak = 0
        self.dwell = self.longest = self.person_seconds = self.seconds = 0.0

    def add(self, people: People) -> tuple[str, str]:
        """The frame's count, and the visits that have ended."""
        assert people.ids is not None
        inside = inside_regions(people.positions, [self.corners])
        count = int(inside.sum())
        self.peak = max(self.peak, count)
        self.seconds += people.duration
        self.person_seconds += count * people.duration
        ended = self.follower.update(people.ids, inside, people.time)
        return f"{people.frame},{people.time:.3f},{self.cell},{count}\n", self.tally(ended)

    def tally(self, visits: list[Visit]) -> str:
        for visit in visits:
            self.visits += 1
            self.dwell += visit.seconds
            self.longest = max(self.longest, visit.seconds)
        return "".join(
            f"{self.cell},{v.track},{v.entered:.3f},{v.left:.3f},{v.seconds:.3f}\n" for v in visits
        )

    def summary(self) -> str:
        dwell = f"{self.dwell / self.visits:.3f},{self.longest:.3f}" if self.visits else ","
        mean_count = self.person_seconds / (self.seconds or 1)
        return f"{self.cell},{self.visits},{dwell},{self.person_seconds:.3f},{mean_count:.3f},{self.peak}\n"


@contextmanager
def zone_tables(folder: Path, polygons: Mapping[str, np.ndarray]) -> Iterator[Callable[[Result], None]]:
    """Counts, visits and totals, for (P, 2) polygons in metres by name."""
    zones = [_Zone(name, corners) for name, corners in polygons.items()]
    with (
        growing_file(folder / COUNTS, "frame,time,zone,count\n") as add_counts,
        growing_file(folder / VISITS, "zone,id,entered,left,dwell\n") as add_visits,
    ):

        def add(result: Result) -> None:
            if not result.seen:
                return
            counts, visits = zip(*(zone.add(result.people) for zone in zones), strict=True)
            add_counts("".join(counts))
            add_visits("".join(visits))

        yield add
        add_visits("".join(zone.tally(zone.follower.finish()) for zone in zones))
    write_text(folder / SUMMARY, SUMMARY_HEADER + "".join(zone.summary() for zone in zones))
