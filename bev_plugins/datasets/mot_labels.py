"""MOTChallenge's `gt.txt`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..tables import read_table

COLUMNS = (
    *("frame frameid framenumber", "id trackid personid"),
    *("left bbleft", "top bbtop", "width bbwidth", "height bbheight"),
    *("flag conf confidence", "x", "y", "z"),
)


def read_mot_labels(path: Path) -> dict[int, dict[str, np.ndarray]]:
    """The people of each frame that has a row, as `mot_people` gives them."""
    frames: dict[int, dict[float, list[float]]] = defaultdict(dict)
    table = read_table(path, COLUMNS)
    for index, row in enumerate(table.numbers(*(column.split()[0] for column in COLUMNS)).tolist()):
        place, (frame, person, _, _, width, height, *_) = table.place(index), row
        if not (frame.is_integer() and person.is_integer() and frame >= 0 and 0 <= person < 2**53):
            raise InputError(f"{place}: frame and id must be whole numbers from 0 up. Correct them.")
        if min(width, height) <= 0:
            raise InputError(f"{place}: the box is {width:g} x {height:g}. Give it a width and a height.")
        if person in frames[int(frame)]:
            raise InputError(f"{place}: frame {frame:.0f} already has id {person:.0f}. Remove one row.")
        frames[int(frame)][person] = row
    return {frame: mot_people(np.array(list(rows.values()))) for frame, rows in frames.items()}


def mot_people(rows: np.ndarray) -> dict[str, np.ndarray]:
    """From (N, 10) rows: `ids` and `ignore` (N,), `boxes` (N, 1, 4), and `positions` (N, 2) or NaN."""
    corners, sizes, positions = rows[:, 2:4], rows[:, 4:6], rows[:, 7:9]
    return {
        "positions": np.where((positions == -1).all(1, keepdims=True), np.nan, positions),
        "ids": rows[:, 1].astype(np.int64),
        "ignore": rows[:, 6] == 0,
        "boxes": np.column_stack([corners, corners + sizes])[:, None],
    }
