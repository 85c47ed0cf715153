"""Reading a ground truth or a result, in any of the formats that `evaluate` scores."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import read_text
from ..geometry import box_feet
from ..people import COLUMNS, OPTIONAL_COLUMNS, PeopleTable, stated_unit
from ..pickles import unpickle
from ..tables import Table, read_table

BOX = ("left", "top", "width", "height")
MORE_COLUMNS = ("sequence", "z", "flag conf confidence", *(f"{side} bb{side}" for side in BOX))
MOT_ROW = "frame id left top width height flag x y z"
PETRACK_ROW = "id frame x y z"
MOT16_ROW = MOT_ROW.removesuffix(" z")  # its ground truth has a class for x, and a visibility for y
LAYOUTS = ("frame x y", PETRACK_ROW, MOT16_ROW, MOT_ROW, f"sequence {MOT_ROW}")  # the last is TrackTacular's


@dataclass(frozen=True)
class ScoredFile:
    """The people of a file, and what its format tells of them.

    Attributes:
        ignored: (R,) whether a true person is never a miss.
        sequences: (R,) names, if the file gives any.
        unit: "px" or a key of METRES, if the file shows it. In the latter case the positions are metres.
        lists_frames: Whether an empty frame has a row too, so that a frame with none was not looked at.
        is_generic: False for other tools' formats, in which a frame with no row is empty.
    """

    path: Path
    people: PeopleTable
    ignored: np.ndarray
    sequences: np.ndarray | None = None
    unit: str | None = None
    lists_frames: bool = False
    is_generic: bool = True

    @property
    def is_whole(self) -> bool:
        """Whether it has whole numbers of no stated unit, as the benchmarks' files in cells have."""
        return not (self.unit or self.lists_frames or (self.people.positions % 1).any())


def read_scored_file(path: Path, is_truth: bool) -> ScoredFile:
    if path.suffix.lower() in (".json", ".pkl", ".pickle"):
        return _read_records(path, "people" if is_truth else "positions")
    table = read_table(path, COLUMNS, (*OPTIONAL_COLUMNS, *MORE_COLUMNS), LAYOUTS)
    if not table.has_header and len(table.columns) == len(PETRACK_ROW.split()):
        _require_petrack_order(table)
    people, ignored = PeopleTable.from_table(table), np.zeros(len(table.cells), bool)
    lists_frames = "time" in table.columns or not people.is_person.all()
    unit = stated_unit(table, ("x", "y")) or (
        "m" if "time" in table.columns and "x" not in table.units else None
    )
    is_mot16 = not table.has_header and list(table.columns) == MOT16_ROW.split()
    if is_mot16 or table.columns.keys() >= {*BOX, "flag", "z"}:
        if is_truth:
            ignored = table.numbers("flag")[:, 0] == 0
        elif people.scores is None:
            people = replace(people, scores=table.numbers_among_text("flag"))
        if (feet := _feet_of_unplaced_boxes(table, people.positions)) is not None:
            people, unit = replace(people, positions=feet), "px"
    rate = re.search(r"frame ?rate:\s*([1-9]\d*\.?\d*)", "\n".join(table.notes), re.IGNORECASE)
    if rate and people.times is None:  # as PeTrack notes it
        people = replace(people, times=people.frames / float(rate[1]))
    is_generic = "z" not in table.columns or (path.suffix.lower() == ".csv" and "left" not in table.columns)
    is_generic &= not is_mot16
    return ScoredFile(path, people, ignored, _sequences(table), unit, lists_frames, is_generic)


def _sequences(table: Table) -> np.ndarray | None:
    if "sequence" not in table.columns:
        return None
    numbers = table.numbers_among_text("sequence")  # 1 and 1.000000 are the same
    return table.text("sequence").copy() if np.isnan(numbers).any() else numbers


def _feet_of_unplaced_boxes(table: Table, positions: np.ndarray) -> np.ndarray | None:
    """(R, 2) pixels, if no MOTChallenge row has a position on the ground."""
    unplaced = (positions == -1).all(1)
    if "z" not in table.columns:
        unplaced = (positions[:, 0] % 1 == 0) & (abs(positions[:, 1]) <= 1)
        table.require(unplaced, "it does not end in a class and a visibility, as in MOT16. Add a header.")
    elif unplaced.any():
        unplaced &= table.numbers("z")[:, 0] == -1
    if not unplaced.any():
        return None
    boxes = table.numbers(*BOX)
    fault = "x, y and z are -1, so the row has no position. Give it one, or delete it."
    table.require(~unplaced | (unplaced.all() & (boxes[:, 2:] >= 0).all(1)), fault)
    return box_feet(np.column_stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]))


def _require_petrack_order(table: Table) -> None:
    """Five bare columns could as well be `frame id x y z`. A person moves little between frames."""
    first, second, *position = table.numbers("id", "frame", "x", "y").T

    def usual_step(ids: np.ndarray, frames: np.ndarray) -> float:
        order = np.lexsort((frames, ids))
        steps = np.hypot(*np.diff([axis[order] for axis in position]))[np.diff(ids[order]) == 0]
        return float(np.median(steps)) if len(steps) else np.inf

    if not 2 * usual_step(first, second) < usual_step(second, first):
        raise InputError(
            f"{table.path} has 5 columns, which do not move like PeTrack's '{PETRACK_ROW}'. Add a header "
            "that names them, as in 'frame id x y score'."
        )


def _read_records(path: Path, key: str) -> ScoredFile:
    """What `test --out` wrote: its detections as "positions", or its true "people"."""
    try:
        is_json = path.suffix.lower() == ".json"
        records = json.loads(read_text(path)) if is_json else unpickle(path.read_bytes())
        records = [record for record in records if key in record or "positions" not in record]
        points = [np.array(record[key], float).reshape(len(record[key]), 2) for record in records]
        counts = [max(len(each), 1) for each in points]
        frames, times, sequences = (
            np.repeat(np.array([record[name] for record in records], kind), counts)
            for name, kind in (("frame", np.int64), ("time", float), ("sequence", str))
        )
        rows = [each if len(each) else np.full((1, 2), np.nan) for each in points]
        ignored = [
            np.broadcast_to(record.get("ignored", False) if key == "people" else False, count)
            for record, count in zip(records, counts, strict=True)
        ]
        given = (record.get("scores", ()) if key == "positions" else () for record in records)
        scores = [each if len(each) == n else [np.nan] * n for each, n in zip(given, counts, strict=True)]
        people = PeopleTable(frames, np.concatenate(rows), times, scores=np.concatenate(scores, dtype=float))
        return ScoredFile(path, people, np.concatenate(ignored).astype(bool), sequences, "m", True)
    except InputError, OSError:
        raise
    except Exception:  # a damaged pickle can raise anything
        raise InputError(
            f"{path} is not a list of frames with '{key}', as 'bev-plugins test --out' writes. Give such a "
            "file, or a table."
        ) from None
