"""Writes a rendered broadcast as SoccerNet's Game State Reconstruction lays out its files."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..files import write_text
from ..geometry import Camera, label_boxes
from ..geometry.soccernet_camera import camera_to_soccernet
from ..images import write_image
from .broadcast import Broadcast, Shot
from .figures import BALL_RADIUS
from .seeds import stream
from .stadium import MARKINGS, subdivided

SPLIT_DIGITS = {"train": 1, "valid": 2, "test": 3, "challenge": 4}
CATEGORIES = {"player": 1, "goalkeeper": 2, "referee": 3, "ball": 4, "pitch": 5, "camera": 6, "other": 7}
HALF_PIXEL = 0.5  # SoccerNet's pixel centres are at halves
LINE_STEP = 0.05  # metres; a line's label ends this close to the picture's edge
CIRCLE_POINTS = 9

# The role, team and jersey of each row of a passage, and then of the ball.
CAST: list[tuple[str, str | None, str | None]] = [
    *(("player", team, str(jersey)) for team in ("left", "right") for jersey in range(2, 12)),
    *(("goalkeeper", team, "1") for team in ("left", "right")),
    ("referee", None, None),
    ("ball", None, None),
]


def write_gsr_clip(
    root: Path,
    split: str,
    number: int,
    frames: int,
    seed: int,
    size: tuple[int, int] = (1080, 1920),
    fps: float = 25,
) -> None:
    """Writes `root/SPLIT/SNGS-NNN`: (H, W) images, true cameras, then the labels, which mark it as whole.

    The play, the camera and the looks depend on `seed`, `split` and `number` alone. People are labelled while
    their standing point is in the picture, even if they are hidden.
    """
    if split not in SPLIT_DIGITS or not 0 <= number <= 999 or frames < 1 or fps <= 0:
        raise ValueError(
            f"Give a split of {list(SPLIT_DIGITS)}, a number of 0 to 999, and positive frames and fps."
        )
    broadcast = Broadcast(int(stream(seed, split, number).integers(2**62)), frames, size, fps)
    folder = Path(root) / split / f"SNGS-{number:03d}"
    (folder / "Labels-GameState.json").unlink(missing_ok=True)
    statures = np.array([figure.stature for figure in broadcast.figures])
    markings = {name: subdivided(line, LINE_STEP) for name, line in MARKINGS.items()}
    prefix = f"{SPLIT_DIGITS[split]}{number:03d}"
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for frame, shot in enumerate(broadcast.shots, start=1):
        stem = f"{frame:06d}"
        write_image(folder / "img1" / f"{stem}.jpg", broadcast.render(shot))
        write_text(folder / "cameras" / f"{stem}.json", json.dumps(camera_to_soccernet(shot.camera)))
        images.append(_image(prefix + stem, f"{stem}.jpg", size))
        for record in [*_objects(shot, statures), _pitch(shot.camera, markings)]:
            annotations.append(
                {"id": f"{prefix}{len(annotations) + 1:06d}", "image_id": prefix + stem, **record}
            )
    tracks = {record["track_id"] for record in annotations if "track_id" in record}
    labels = {
        "info": _info(number, frames, fps, len(tracks)),
        "images": images,
        "annotations": annotations,
        "categories": [
            {"supercategory": name if name in ("pitch", "camera") else "object", "id": index, "name": name}
            for name, index in CATEGORIES.items()
        ],
    }
    write_text(folder / "Labels-GameState.json", json.dumps(labels))


def _info(number: int, frames: int, fps: float, tracks: int) -> dict[str, Any]:
    minutes, seconds = divmod(round(frames / fps), 60)
    return {
        "version": "1.3",
        "game_id": str(number),
        "id": f"{number:03d}",
        "num_tracklets": str(tracks),
        "action_position": "0",
        "action_class": "Rendered",
        "visibility": "visible",
        "game_time_start": "1 - 00:00",
        "game_time_stop": f"1 - {minutes:02d}:{seconds:02d}",
        "clip_start": "0",
        "clip_stop": str(round(1000 * frames / fps)),
        "name": f"SNGS-{number:03d}",
        "im_dir": "img1",
        "frame_rate": fps,
        "seq_length": frames,
        "im_ext": ".jpg",
    }


def _image(image_id: str, file_name: str, size: tuple[int, int]) -> dict[str, Any]:
    return {
        "image_id": image_id,
        "file_name": file_name,
        "height": size[0],
        "width": size[1],
        **dict.fromkeys(
            ("is_labeled", "has_labeled_person", "has_labeled_pitch", "has_labeled_camera"), True
        ),
        "ignore_regions_y": [],
        "ignore_regions_x": [],
    }


def _objects(shot: Shot, statures: np.ndarray) -> list[dict[str, Any]]:
    """As in the real labels, a box's pitch points lie behind its bottom edge, even for a ball in the air."""
    camera, positions = shot.camera, shot.crowd.positions
    underside, ball_seen = camera.project(shot.ball)
    radius = BALL_RADIUS * camera.cam2img[0, 0] / camera.depth(shot.ball)
    ball_box = np.tile(underside, 2) + radius * np.array([-1, -2, 1, 0])
    boxes = np.vstack([label_boxes(camera, positions, statures), ball_box])
    records = []
    for row in np.flatnonzero(np.append(camera.project_plane(positions)[1], ball_seen)).tolist():
        (role, team, jersey), (left, top, right, bottom) = CAST[row], boxes[row].tolist()
        edge = camera.to_plane(np.linspace((left, bottom), (right, bottom), 3))
        on_pitch = {
            f"{axis}_bottom_{place}": value
            for place, point in zip(("left", "middle", "right"), edge.tolist(), strict=True)
            for axis, value in zip("xy", point, strict=True)
        }
        x, y, w, h = left + HALF_PIXEL, top + HALF_PIXEL, right - left, bottom - top
        records.append(
            {
                "track_id": row + 1,
                "supercategory": "object",
                "category_id": CATEGORIES[role],
                "attributes": {"role": role, "jersey": jersey, "team": team},
                "bbox_image": {"x": x, "y": y, "x_center": x + w / 2, "y_center": y + h / 2, "w": w, "h": h},
                **dict.fromkeys(
                    ("bbox_pitch", "bbox_pitch_raw"), on_pitch if np.isfinite(edge).all() else None
                ),
            }
        )
    return records


def _pitch(camera: Camera, markings: dict[str, np.ndarray]) -> dict[str, Any]:
    lines = {}
    for name, points in markings.items():
        pixels, seen = camera.project(points)
        shares = (pixels[seen] + HALF_PIXEL) / camera.size[::-1]
        count = CIRCLE_POINTS if name.startswith("Circle") else 2
        if len(shares) >= count:
            picked = shares[np.linspace(0, len(shares) - 1, count, dtype=int)]
            lines[name] = [{"x": x, "y": y} for x, y in picked.tolist()]
    return {"supercategory": "pitch", "category_id": CATEGORIES["pitch"], "lines": lines}
