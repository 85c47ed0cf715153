"""The field's text files: one row per person, `frame x y`, in a benchmark's integer cells."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import write_text
from ..tables import read_table, to_numbers

COLUMNS = ("frame frameid framenumber", "x gx gridx", "y gy gridy")


def write_positions(path: Path, frames: Mapping[int, np.ndarray]) -> None:
    """Writes each frame's (N, 2) integers."""
    write_text(
        path, "".join(f"{frame} {x} {y}\n" for frame in sorted(frames) for x, y in frames[frame].tolist())
    )


def read_positions(path: Path) -> dict[int, np.ndarray]:
    """Each frame's (N, 2) positions."""
    frames: dict[int, list[list[float]]] = defaultdict(list)
    for place, fields in read_table(path, COLUMNS):
        frame, x, y = to_numbers(place, fields)
        if not frame.is_integer() or frame < 0:
            raise InputError(f"{place}: '{fields[0]}' is not a frame number. Write a whole number from 0 up.")
        frames[int(frame)].append([x, y])
    return {frame: np.array(rows) for frame, rows in frames.items()}
