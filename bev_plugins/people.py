"""The people of an instant, and people.csv, which holds labels and predictions alike.

The file has a row for each person, in seconds and metres. A frame with nobody in it has one row with x and
y blank. A frame with no row is unlabelled, or was not seen.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from .geometry import Camera, Ground
from .geometry.calibration.faults import UNITS, unit_symbol
from .tables import Table, read_table

GROUND_COLUMNS = ("x_min", "x_max", "y_min", "y_max")
HEADER = "frame,time,id,x,y,score\n"
HEADER_WITH_GROUND = f"{HEADER.strip()},{','.join(GROUND_COLUMNS)}\n"
COLUMNS = ("frame frameid framenumber frameno frameidx frameindex fr", "x gx gridx", "y gy gridy")
OPTIONAL_COLUMNS = (
    *("time", "id trackid personid persid", "score"),
    *(f"{name} {name.replace('_', '')}" for name in GROUND_COLUMNS),
)
METRES = UNITS | {"km": 1000.0}
SECONDS = {"ms": 0.001, "min": 60.0}
NO_ID = ("", "NA", "NaN", "nan", "None", "null", "NULL", "-", "?")


@dataclass(frozen=True, eq=False)
class People:
    """The people of one instant. It holds no images. A mask, slice or index picks some of them.

    Attributes:
        positions: (N, 2) metres.
        scores: (N,) from 0 to 1.
        ids: (N,) track ids, -1 until a track is confirmed. None for an instant that was not tracked.
        time: Seconds.
        duration: The seconds of footage that the instant stands for.
        cameras: Those that they were placed by, and `ground` the area that was watched.
        seen: False if no camera could see. Then nothing is known, which is not the same as nobody.
        clock: The wall-clock time, where it is known.
        velocities: (N, 2) metres a second, NaN where there is no id. None if it was not tracked.
    """

    positions: np.ndarray
    scores: np.ndarray
    ids: np.ndarray | None = None
    frame: int = 0
    time: float = 0.0
    duration: float = 0.0
    cameras: tuple[Camera, ...] = field(default=(), repr=False)
    ground: Ground | None = field(default=None, repr=False)
    seen: bool = True
    clock: datetime | None = None
    velocities: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "positions", np.asarray(self.positions, np.float64).reshape(len(self.positions), 2)
        )
        object.__setattr__(self, "scores", np.asarray(self.scores))
        if any(len(column) != len(self) for column in self._columns().values()):
            raise ValueError(f"There are {len(self)} positions, so give as many scores and ids.")

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: int | slice | np.ndarray) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[which])
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def _columns(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True)
class PeopleTable:
    """The rows of a file, in its order. A column that it lacks, or leaves wholly blank, is None."""

    frames: np.ndarray  # (R,) integers
    positions: np.ndarray  # (R, 2); NaN in the row of an empty frame
    times: np.ndarray | None = None  # (R,) seconds; NaN where blank
    ids: np.ndarray | None = None  # (R,) integers; -1 where blank
    scores: np.ndarray | None = None  # (R,); NaN where blank
    grounds: np.ndarray | None = None  # (R, 4) x_min, x_max, y_min, y_max of what was labelled; or NaN

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """From a table of COLUMNS and OPTIONAL_COLUMNS. A heading such as "x (cm)" is converted."""
        frames = table.numbers("frame")[:, 0]
        is_frame = (frames % 1 == 0) & (frames >= 0) & (frames < 2**53)
        table.require(is_frame, "the frame is not a whole number from 0 up. Correct it.")
        times, scores = (_optional_numbers(table, name) for name in ("time", "score"))
        if times is not None:
            times *= SECONDS.get(table.units.get("time", ""), 1.0)
        positions = _lengths(table, ("x", "y"))
        return cls(frames.astype(np.int64), positions, times, _ids(table), scores, _grounds(table, positions))

    @cached_property
    def is_person(self) -> np.ndarray:
        """(R,) False for the row of an empty frame."""
        return ~np.isnan(self.positions[:, 0])

    def rows_by_frame(self, among: np.ndarray | None = None) -> dict[int, np.ndarray]:
        """Each frame's row numbers, of all rows or an (R,) mask's. An empty frame has its blank row."""
        order = np.arange(len(self.frames)) if among is None else np.flatnonzero(among)
        order = order[np.argsort(self.frames[order], kind="stable")]
        frames, starts = np.unique(self.frames[order], return_index=True)
        return dict(zip(frames.tolist(), np.split(order, starts)[1:], strict=True))

    def positions_by_frame(self) -> dict[int, np.ndarray]:
        """Each frame's (N, 2) positions; N is 0 for a frame with nobody in it."""
        is_person = self.is_person
        return {frame: self.positions[rows[is_person[rows]]] for frame, rows in self.rows_by_frame().items()}


def read_people(path: Path) -> PeopleTable:
    return PeopleTable.from_table(read_table(path, COLUMNS, OPTIONAL_COLUMNS))


def people_rows(people: People, labelled: Ground | None = None) -> str:
    """One frame's lines. `labelled` is the ground to record, in a file under HEADER_WITH_GROUND."""
    if not people.seen:
        return ""
    start = f"{people.frame},{people.time:.3f}"
    end = "".join(f",{limit:.3f}" for limit in (labelled.x + labelled.y if labelled else ())) + "\n"
    ids = [-1] * len(people) if people.ids is None else people.ids.tolist()
    names = ("" if track < 0 else track for track in ids)
    rows = zip(names, people.positions.tolist(), people.scores.tolist(), strict=True)
    lines = "".join(f"{start},{name},{x:.3f},{y:.3f},{score:.4f}{end}" for name, (x, y), score in rows)
    return lines or f"{start},,,,{end}"


def written_row(line: bytes) -> tuple[int, list[tuple[int, float, float, float]]] | None:
    """A line's frame, and its person's id, x, y and score if it has one.

    None unless it is whole and just as `people_rows` writes it, since only then can more rows be added.
    """
    with suppress(ValueError):
        frame, _, track, x, y, score = line.strip().split(b",")
        if line.endswith(b"\n") and b"\0" not in line:
            return int(frame), [(int(track or -1), float(x), float(y), float(score))] if x else []
    return None


def _lengths(table: Table, names: Sequence[str]) -> np.ndarray:
    """(R, len(names)) of columns that a row fills in together, or not at all."""
    lengths = table.numbers(*names, blanks=True)
    blank = np.isnan(lengths)
    table.require(blank.all(1) | ~blank.any(1), f"a number is missing. Give all of {', '.join(names)}.")
    return lengths * [METRES[stated_unit(table, (name, *names)) or "m"] for name in names]


def _grounds(table: Table, positions: np.ndarray) -> np.ndarray | None:
    """Other tools give the ground's column names to boxes in pixels, which do not hold their people."""
    if not table.columns.keys() >= set(GROUND_COLUMNS):
        return None
    grounds = _lengths(table, GROUND_COLUMNS)
    margins = np.hstack([positions - grounds[:, ::2], grounds[:, 1::2] - positions]).min(1)
    return None if np.isnan(grounds).all() or (margins < 0).sum() > (margins >= 0).sum() else grounds


def stated_unit(table: Table, names: Sequence[str]) -> str | None:
    """The key of METRES in the first of those columns' headings that gives one, as "x (cm)" does."""
    units = (unit_symbol(table.units.get(name, "")) for name in names)
    return next((unit for unit in units if unit in METRES), None)


def _optional_numbers(table: Table, name: str) -> np.ndarray | None:
    """None also for a column of words or clock times, which is somebody else's."""
    if name not in table.columns:
        return None
    numbers = table.numbers_among_text(name)
    return None if np.isnan(numbers).all() else numbers


def _ids(table: Table) -> np.ndarray | None:
    """Whole numbers as they are. If any id is something else, such as a name, all are numbered afresh."""
    if "id" not in table.columns:
        return None
    numbers, text = table.numbers_among_text("id"), table.text("id")
    given = ~(numbers < 0)
    given[np.isnan(numbers)] = [cell not in NO_ID for cell in text[np.isnan(numbers)].tolist()]
    are_whole = ((numbers % 1 == 0) & (numbers < 2**53))[given].all()
    ids = np.full(len(text), -1)
    ids[given] = numbers[given] if are_whole else np.unique(text[given], return_inverse=True)[1]
    return ids if given.any() else None
