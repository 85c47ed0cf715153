"""The field's text files: one row per person, `frame x y`, in a benchmark's integer cells."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..files import write_text


def write_positions(path: Path, frames: Mapping[int, np.ndarray]) -> None:
    """Writes each frame's (N, 2) integers."""
    write_text(
        path, "".join(f"{frame} {x} {y}\n" for frame in sorted(frames) for x, y in frames[frame].tolist())
    )
