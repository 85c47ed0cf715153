"""The field's text files: one row per person, `frame x y`, in a benchmark's integer cells."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import read_text, write_text

HEADINGS = ({"frame", "frameid", "framenumber"}, {"x", "gx", "gridx"}, {"y", "gy", "gridy"})


def write_positions(path: Path, frames: Mapping[int, np.ndarray]) -> None:
    """Writes each frame's (N, 2) integers."""
    write_text(
        path, "".join(f"{frame} {x} {y}\n" for frame in sorted(frames) for x, y in frames[frame].tolist())
    )


def read_positions(path: Path) -> dict[int, np.ndarray]:
    """Each frame's (N, 2) positions.

    Columns are split by spaces, tabs, commas or semicolons. A title, `#` comments and blank rows are passed
    over. A header is optional; with one, the columns may have any order, and others may stand among them.
    """
    frames: dict[int, list[list[float]]] = defaultdict(list)
    columns, width, title = [0, 1, 2], 3, None
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = _split(line.partition("#")[0])
        if not fields:
            continue
        if named := _named_columns(fields):
            columns, width, title = named, len(fields), None
            continue
        if (
            not frames
            and sum(math.isfinite(_number(field)) for field in fields) * 2 <= len(fields)
            and (width == 3 and math.isnan(_number(fields[0])))
        ):
            title = title or number
            continue
        if len(fields) > width or len(fields) <= max(columns):
            raise InputError(
                f"{path}, line {number}, has {len(fields)} columns. Write 'frame x y', or add a header "
                "that names those three."
            )
        frame, x, y = (_number(fields[column]) for column in columns)
        if not (frame.is_integer() and frame >= 0 and math.isfinite(x) and math.isfinite(y)):
            raise InputError(f"{path}, line {number}: '{line.strip()[:40]}' must be a frame number, x and y.")
        frames[int(frame)].append([x, y])
    if title and not frames:
        raise InputError(f"{path}, line {title}, is not 'frame x y', nor is any other. Check the file.")
    return {frame: np.array(rows) for frame, rows in frames.items()}


def _split(line: str) -> list[str]:
    """A row's fields, without empty ones at its end. Commas split only where nothing else does."""
    separator = next((mark for mark in ";|\t" if mark in line.strip()), ",")
    spaced = separator == "," and (
        "," not in line or re.fullmatch(r"\s*([^\s,]+(,\d+)?\s+){2,}[^\s,]+(,\d+)?\s*", line)
    )
    rows = csv.reader(
        [line.strip() if spaced else line], delimiter=" " if spaced else separator, skipinitialspace=True
    )
    fields = [field.strip() for field in next(rows, [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _named_columns(fields: list[str]) -> list[int] | None:
    """Where frame, x and y are, if this row is a header."""
    if fields[0][:1].isdecimal():
        return None
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", field.lower()) for field in fields]
    columns = [[index for index, name in enumerate(names) if name in heading] for heading in HEADINGS]
    return [found[0] for found in columns] if all(len(found) == 1 for found in columns) else None


def _number(field: str) -> float:
    """NaN if it is not one. A comma is a decimal mark, except in 1,234, where it could be either kind."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", field):
        return math.nan
    try:
        return float(field.replace(",", "."))
    except ValueError:
        return math.nan
