"""people.csv, for labels and predictions alike: a row for each person, in seconds and metres.

A frame with nobody in it has one row with x and y blank. A frame with no row is unlabelled.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..tables import has_header, read_table, to_numbers

HEADER = "frame,time,id,x,y,score\n"
COLUMNS = ("frame frameid framenumber", "x gx gridx", "y gy gridy")


def people_rows(
    frame: int,
    time: float,
    positions: np.ndarray,
    scores: np.ndarray,
    ids: Sequence[int | None] | np.ndarray | None = None,
) -> str:
    """One frame's lines, from (N, 2) metres and (N,) scores. An id that is None or negative is left blank."""
    start = f"{frame},{time:.3f}"
    names = [""] * len(positions) if ids is None else ["" if id_ is None or id_ < 0 else id_ for id_ in ids]
    rows = zip(names, positions.tolist(), scores.tolist(), strict=True)
    lines = "".join(f"{start},{name},{x:.3f},{y:.3f},{score:.4f}\n" for name, (x, y), score in rows)
    return lines or f"{start},,,,\n"


def read_labels(path: Path) -> dict[int, np.ndarray]:
    """Each labelled frame's (N, 2) positions; N is 0 for a frame with nobody in it."""
    frames: dict[int, list[list[float]]] = {}
    for place, fields in read_table(path, COLUMNS):
        frame, *position = to_numbers(place, fields if any(fields[1:]) else fields[:1])
        if not frame.is_integer() or frame < 0:
            raise InputError(f"{place}: '{fields[0]}' is not a frame number. Write a whole number from 0 up.")
        people = frames.setdefault(int(frame), [])
        if position:
            people.append(position)
    return {frame: np.array(people, np.float64).reshape(-1, 2) for frame, people in frames.items()}


def has_times(path: Path) -> bool:
    """Whether the file has people.csv's time column, which the benchmarks' files in cells lack."""
    return has_header(path, (*COLUMNS, "time"))


def is_in_metres(path: Path, frames: Mapping[int, np.ndarray]) -> bool:
    """Whether the file that holds these positions is a people.csv, not a benchmark's file in cells."""
    fractional = any((positions % 1).any() for positions in frames.values())
    some_empty = not all(map(len, frames.values()))
    return has_times(path) or some_empty or (fractional and path.suffix.lower() == ".csv")
