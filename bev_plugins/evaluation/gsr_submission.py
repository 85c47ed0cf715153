"""The submission format of SoccerNet's Game State Reconstruction."""

import json
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from ..files import replacing, write_text
from .sequence_files import FrameRows

CORNERS = ("left", "middle", "right")  # only the middle is scored, but the evaluator reads all three


def write_gsr_submission(
    folder: Path, split: str, name: str, clips: Iterable[tuple[str, str, Iterable[FrameRows]]]
) -> None:
    """Writes each (clip, the start of its image ids, frames). Everybody is a player of no team.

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
