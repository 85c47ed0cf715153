"""Counts and dwell times for named zones, as CSV files."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.zones import Visit, ZoneVisits
from ..files import GrowingFile, growing_file, write_text
from ..geometry import inside_regions
from ..people import People
from ..pipeline import Result
from .cells import Clock, clock_cell, text_cell

COUNTS, VISITS, SUMMARY = ZONE_FILES = ("zone_counts.csv", "zone_visits.csv", "zones.csv")
SUMMARY_HEADER = "zone,visits,mean_dwell,longest_dwell,person_seconds,mean_count,peak_count\n"


@dataclass
class ZoneTotals:
    """All that is kept of one zone. `seconds` are those that were seen, and `visits` those that ended."""

    under_way: list[Visit] = field(default_factory=list)
    visits: int = 0
    peak: int = 0
    dwell: float = 0.0
    longest: float = 0.0
    person_seconds: float = 0.0
    seconds: float = 0.0

    def counting(self, visits: list[Visit]) -> ZoneTotals:
        dwells = [visit.seconds for visit in visits]
        total, longest = self.dwell + sum(dwells), max([self.longest, *dwells])
        return replace(self, visits=self.visits + len(dwells), dwell=total, longest=longest)

    def cells(self) -> str:
        dwell = f"{self.dwell / self.visits:.3f},{self.longest:.3f}" if self.visits else ","
        counts = f"{self.person_seconds / self.seconds:.3f},{self.peak}" if self.seconds else ","
        return f"{self.visits},{dwell},{self.person_seconds:.3f},{counts}"


class ZoneTables:
    """Open tables, made by `open_zone_tables`.

    Attributes:
        totals: By name. A zone that has left the scene keeps its own.
        files: The two that grow.
    """

    def __init__(
        self,
        folder: Path,
        files: tuple[GrowingFile, GrowingFile],
        polygons: Mapping[str, ArrayLike],
        clock: Clock | None,
        totals: Mapping[str, ZoneTotals],
    ) -> None:
        self._folder, self.files, self._clock = folder, files, clock
        self._polygons = {name: np.asarray(corners) for name, corners in polygons.items()}
        self.totals = {name: ZoneTotals() for name in polygons} | deepcopy(dict(totals))

    def add(self, people: People) -> None:
        """An unseen instant has no count, and adds to no total."""
        self.expire(people.time)
        if not people.seen:
            return
        assert people.ids is not None
        positions = people.positions.round(3)  # as in people.csv, from which the tables can be rebuilt
        rows, end = "", self._end_of_row(people.time)
        for name, corners in self._polygons.items():
            inside, totals = inside_regions(positions, [corners]), self.totals[name]
            count = int(inside.sum())
            totals.peak = max(totals.peak, count)
            totals.seconds += people.duration
            totals.person_seconds += count * people.duration
            rows += f"{people.frame},{people.time:.3f},{text_cell(name)},{count}{end}"
            visits = ZoneVisits(totals.under_way)
            self._note(name, visits.update(people.ids, inside, people.time), visits)
        self.files[0](rows)

    def expire(self, time: float) -> None:
        """Writes the visits that nobody can continue at `time` seconds."""
        for name, totals in self.totals.items():
            visits = ZoneVisits(totals.under_way)
            self._note(name, visits.expire(time), visits)

    def hand_over(self, time: float) -> dict[str, ZoneTotals]:
        """The totals with which other tables begin at `time` seconds. They take the visits under way."""
        self.expire(time)
        passed = {name: ZoneTotals(each.under_way) for name, each in self.totals.items() if each.under_way}
        self.totals = {name: replace(each, under_way=[]) for name, each in self.totals.items()}
        return passed

    def summarise(self) -> None:
        """Writes the totals, with the visits that are under way as they stand."""
        totals = {name: each.counting(each.under_way) for name, each in self.totals.items()}
        rows = "".join(f"{text_cell(name)},{each.cells()}\n" for name, each in totals.items())
        write_text(self._folder / SUMMARY, SUMMARY_HEADER + rows, durably=True)

    def _note(self, name: str, ended: list[Visit], visits: ZoneVisits) -> None:
        self.totals[name].under_way = visits.under_way
        if ended:
            self.totals[name] = self.totals[name].counting(ended)
            self.files[1]("".join(self._visit_row(name, visit) for visit in ended))

    def _visit_row(self, name: str, visit: Visit) -> str:
        times = f"{visit.entered:.3f},{visit.left:.3f},{visit.seconds:.3f}"
        return f"{text_cell(name)},{visit.track},{times}{self._end_of_row(visit.entered)}"

    def _end_of_row(self, time: float) -> str:
        return f",{clock_cell(self._clock, time)}\n" if self._clock else "\n"


@contextmanager
def open_zone_tables(
    folder: Path,
    polygons: Mapping[str, ArrayLike],
    clock: Clock | None = None,
    totals: Mapping[str, ZoneTotals] | None = None,
    sizes: Mapping[str, int] | None = None,
) -> Iterator[ZoneTables]:
    """New tables, or those that had these `totals` when their files had these `sizes` in bytes."""
    end = ",clock\n" if clock else "\n"
    counts, visits = (None if sizes is None else sizes.get(name, 0) for name in (COUNTS, VISITS))
    with (
        growing_file(folder / COUNTS, f"frame,time,zone,count{end}", counts) as count_file,
        growing_file(folder / VISITS, f"zone,id,entered,left,dwell{end}", visits) as visit_file,
    ):
        tables = ZoneTables(folder, (count_file, visit_file), polygons, clock, totals or {})
        yield tables
        tables.expire(math.inf)
        visit_file.sync()
    tables.summarise()


@contextmanager
def zone_tables(folder: Path | str, polygons: Mapping[str, np.ndarray]) -> Iterator[Callable[[Result], None]]:
    """Counts, visits and totals, for (P, 2) polygons in metres by name."""
    with open_zone_tables(Path(folder), polygons) as tables:
        yield lambda result: tables.add(result.people)
