"""Writing results in the field's formats, in files that are named after a sequence."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from ..files import replacing, write_text

CORNERS = ("left", "middle", "right")  # SoccerNet scores only the middle, but reads all three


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


def write_positions(path: Path, frames: Mapping[int, np.ndarray]) -> None:
    """Writes `frame x y` rows, from each frame's (N, 2) cells."""
    write_text(
        path, "".join(f"{frame} {x} {y}\n" for frame in sorted(frames) for x, y in frames[frame].tolist())
    )


def write_gsr_submission(
    folder: Path, split: str, name: str, clips: Iterable[tuple[str, str, Iterable[FrameRows]]]
) -> None:
    """For SoccerNet's Game State Reconstruction, writes each (clip, the start of its image ids, frames).

    Everybody is a player of no team.
    The files go to `SoccerNetGS-SPLIT/NAME/data/CLIP.json`, where SoccerNet's evaluator looks when `folder`
    is its TRACKERS_FOLDER, and into `SoccerNetGS-SPLIT-NAME.zip`, for uploading.
    """
    benchmark = f"SoccerNetGS-{split}"
    with replacing(folder / f"{benchmark}-{name}.zip") as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        for clip, id_prefix, frames in clips:
            predictions = [
                {
                    "image_id": f"{id_prefix}{rows.frame:06d}",
                    "track_id": track,
                    "supercategory": "object",
                    "category_id": 1,
                    "confidence": round(score, 4),
                    "attributes": {"role": "player", "team": None, "jersey": None},
                    "bbox_pitch": {
                        f"{axis}_bottom_{corner}": round(value, 4)
                        for corner in CORNERS
                        for axis, value in zip("xy", position, strict=True)
                    },
                }
                for rows in frames
                for track, score, position, _ in rows.each()
            ]
            path = folder / benchmark / name / "data" / f"{clip}.json"
            write_text(path, json.dumps({"predictions": predictions}))
            archive.write(path, f"{name}/{path.name}")
