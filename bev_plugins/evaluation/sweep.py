"""The detection scores at every score threshold, as a table and as curves."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import replacing, write_text
from .detection import Frame, detection_scores


def sweep(frames: Sequence[tuple[Frame, np.ndarray]], radius: float) -> list[dict[str, Any]]:
    """`detection_scores` and the `threshold`, for each hundredth that the frames' (M,) scores span.

    It starts just under the lowest score, since the detections below that are unknown.
    """
    scores = np.concatenate([each for _, each in frames])
    steps = range(max(math.ceil(100 * scores.min() - 1e-6) - 1, 0), math.ceil(100 * scores.max() - 1e-6))
    return [
        {"threshold": step / 100}
        | detection_scores((frame.keeping(each > step / 100) for frame, each in frames), radius)
        for step in steps
    ]


def write_sweep(
    folder: Path, frames: Sequence[tuple[Frame, np.ndarray]], radius: float, source: Path
) -> list[str]:
    """Writes `sweep.csv` and `sweep.png`, and returns sentences on them."""
    scores = np.concatenate([each for _, each in frames])
    if not (((scores >= 0) & (scores <= 1)).all() and scores.any()):
        raise InputError(f"{source} needs detections with scores from 0 to 1 for --sweep, as test --out has.")
    if folder.is_file():
        raise InputError(f"--sweep is {folder}, which is a file. Make it a folder.")
    rows = sweep(frames, radius)
    if rows[0]["MODA"] is None:
        raise InputError("There is no ground truth in these frames, so there is no curve. Check --frames.")
    lines = [list(rows[0]), *([round(value, 4) for value in row.values()] for row in rows)]
    write_text(folder / "sweep.csv", "".join(",".join(map(str, line)) + "\n" for line in lines))
    _draw(folder / "sweep.png", rows)
    best = max(rows, key=lambda row: row["MODA"])
    return [
        f"The sweep in {folder} starts at {rows[0]['threshold']}, as the result has no lower scores.",
        f"On these frames, a score threshold of {best['threshold']} gives the best MODA, {best['MODA']:.1f}.",
    ]


def _draw(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    from matplotlib.figure import Figure

    columns = {name: [row[name] for row in rows] for name in rows[0]}
    figure = Figure((10, 4.5), dpi=120, layout="constrained")
    curve, rates = figure.subplots(1, 2)
    curve.plot(columns["recall"], columns["precision"], ".-")
    curve.set(xlabel="Recall (%)", ylabel="Precision (%)", xlim=(0, 101), ylim=(0, 101))
    for name in ("MODA", "precision", "recall"):
        rates.plot(columns["threshold"], columns[name], label=name)
    rates.set(xlabel="Score threshold", ylabel="%", xlim=(0, 1), ylim=(0, 101))
    rates.legend()
    for axes in (curve, rates):
        axes.grid(alpha=0.3)
    with replacing(path) as draft:
        figure.savefig(draft, format="png")
