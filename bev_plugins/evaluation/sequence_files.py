"""Files that are named after a sequence."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from ..files import write_text


def file_stem(sequence: str) -> str:
    """The name with what a file's name cannot hold escaped as %XX, so that different names stay different."""
    return re.sub(r"[^\w. -]", lambda found: quote(found[0], safe=""), sequence)


def picture_name(sequence: str, frame: int, several_sequences: bool) -> str:
    """Frame numbers repeat between sequences, so with several the name has both."""
    return f"{file_stem(sequence)}_{frame:08d}.jpg" if several_sequences else f"{frame:08d}.jpg"


class FrameRows(NamedTuple):
    """One frame's (M,) scores and, where known, its (M, 2) metres, (M,) ids and (M, 2) pixels."""

    frame: int
    scores: np.ndarray
    positions: np.ndarray | None
    ids: np.ndarray | None = None
    feet: np.ndarray | None = None

    def each(self) -> Iterator[tuple[Any, ...]]:
        """Each detection's id, score, position and feet, as plain numbers or None."""
        columns = self.ids, self.scores, self.positions, self.feet
        return zip(*([None] * len(self.scores) if c is None else c.tolist() for c in columns), strict=True)


def write_mot_rows(path: Path, frames: Iterable[FrameRows]) -> None:
    """Writes MOTChallenge's rows, with -1 for what is not known. Feet become a box of no size."""
    lines = []
    for rows in frames:
        for track, score, position, feet in rows.each():
            box = "{:.2f},{:.2f},0,0".format(*feet) if feet else "-1,-1,-1,-1"
            world = "{:.4f},{:.4f},0".format(*position) if position else "-1,-1,-1"
            lines.append(f"{rows.frame},{-1 if track is None else track},{box},{score:.4f},{world}\n")
    write_text(path, "".join(lines))
