"""Files that are named after a sequence."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ..files import write_text


def file_stem(sequence: str) -> str:
    """The name with what a file's name cannot hold escaped as %XX, so that different names stay different."""
    return re.sub(r"[^\w. -]", lambda found: quote(found[0], safe=""), sequence)


def write_mot_rows(path: Path, frames: Iterable[tuple[int, np.ndarray, np.ndarray]]) -> None:
    """Writes each (frame, (M, 2) metres, (M,) scores) as MOTChallenge's rows, with no identities or boxes."""
    rows = (
        f"{frame},-1,-1,-1,-1,-1,{score:.4f},{x:.4f},{y:.4f},0\n"
        for frame, positions, scores in frames
        for (x, y), score in zip(positions.tolist(), scores.tolist(), strict=True)
    )
    write_text(path, "".join(rows))
