"""What the folder of one SoccerNet clip says."""

import configparser
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import read_text
from ..geometry import PITCH_LINES, Camera, box_feet, fit_camera
from ..images import IMAGE_SUFFIXES, read_image
from .base import numbered_files
from .mot import COLUMNS, mot_people, read_mot_labels

FPS = 25.0
LABEL_FLAGS = ("has_labeled_person", "has_labeled_pitch", "has_labeled_camera")  # the evaluator needs all


@dataclass
class Clip:
    """`size` is (H, W). `images` and `people` are by frame; an unlabelled frame is not in `people`."""

    folder: Path
    images: dict[int, Path]
    size: tuple[int, int]
    fps: float
    people: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.fps > 0 and min(self.size) > 0):
            raise ValueError("the frame rate and image size must be positive")


@dataclass
class GSRClip(Clip):
    """A clip of Game State Reconstruction.

    Attributes:
        id_prefix: What comes before the frame's six digits in an `image_id`.
        unsmoothed: By frame, the people's (N, 2) metres as that frame's own calibration placed them.
        lines: By frame and name, the (K, 2) pixels on each line on the ground.
    """

    id_prefix: str = ""
    unsmoothed: dict[int, np.ndarray] = field(default_factory=dict)
    lines: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)

    def fit_camera(self, frame: int) -> Camera | None:
        """From the frame's lines and people. A box that the picture cuts does not end at the feet."""
        boxes = self.people[frame]["boxes"][:, 0] if frame in self.people else np.empty((0, 4))
        whole = (boxes[:, 0] > 0) & (boxes[:, 2:] < np.subtract(self.size[::-1], 1)).all(1)
        positions = self.unsmoothed.get(frame, np.empty((0, 2)))
        lines = [(pixels, PITCH_LINES[name]) for name, pixels in self.lines.get(frame, {}).items()]
        camera = fit_camera("broadcast", self.size, box_feet(boxes[whole]), positions[whole], lines)
        # A few lines can fit the pitch's mirror image too.
        return camera if camera and camera.is_reflected else None


def read_gsr_clip(folder: Path, split_digit: int) -> GSRClip:
    path, images = folder / "Labels-GameState.json", _images(folder)
    if not path.exists():
        height, width, _ = read_image(images[min(images)]).shape
        prefix = f"{split_digit}{folder.name.removeprefix('SNGS-')}"
        return GSRClip(folder, images, (height, width), FPS, id_prefix=prefix)
    try:
        return _parse_gsr(json.loads(read_text(path)), folder, images)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is cut short or not JSON (line {error.lineno}). Copy it again.") from None
    except KeyError as error:
        raise InputError(f"{path} has no {error} where one is needed. Download it again.") from None
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} does not hold GSR labels ({error}). Download it again.") from None


def _parse_gsr(labels: dict[str, Any], folder: Path, images: dict[int, Path]) -> GSRClip:
    info, first = labels["info"], labels["images"][0]
    if [int(part) for part in str(info["version"]).split(".")] < [1, 3]:
        raise ValueError(f"version {info['version']} is older than 1.3")
    size = int(first["height"]), int(first["width"])
    clip = GSRClip(folder, images, size, float(info["frame_rate"]), id_prefix=first["image_id"][:-6])
    objects, markings = defaultdict(list), {}
    for record in labels.get("annotations") or ():
        if record["supercategory"] == "pitch":
            markings[record["image_id"]] = record["lines"]
        elif record["supercategory"] == "object" and record["attributes"]["role"] != "ball":
            objects[record["image_id"]].append(record)
    for image in labels["images"] if labels.get("annotations") else ():
        frame, image_id = int(Path(image["file_name"]).stem), image["image_id"]
        if image_id != f"{clip.id_prefix}{frame:06d}":
            raise ValueError(f"image_id {image_id} is not that of frame {frame}")
        clip.lines[frame] = {
            name.strip(): np.array([(point["x"], point["y"]) for point in points], float) * size[::-1]
            for name, points in (markings.get(image_id) or {}).items()
            if points and name.strip() in PITCH_LINES
        }
        if all(image[flag] for flag in LABEL_FLAGS):
            clip.people[frame], clip.unsmoothed[frame] = _gsr_people(objects[image_id])
    return clip


def _gsr_people(records: list[dict[str, Any]]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A frame's people, and their (N, 2) unsmoothed positions. Each kind fills the other's gaps."""
    ids = np.array([record["track_id"] for record in records], np.int64)
    if len(set(ids.tolist())) < len(ids):
        raise ValueError(f"image {records[0]['image_id']} has a track_id twice")
    boxes = np.array([[record["bbox_image"][key] for key in "xywh"] for record in records], float)
    boxes = boxes.reshape(-1, 1, 4)
    boxes[..., 2:] += boxes[..., :2]
    smooth, raw = (
        np.array([_position(record.get(key)) for record in records], float).reshape(-1, 2)
        for key in ("bbox_pitch", "bbox_pitch_raw")
    )
    positions = np.where(np.isnan(smooth), raw, smooth)
    people = {"positions": positions, "ids": ids, "boxes": boxes, "feet": box_feet(boxes)}
    return people | {"unplaced": np.asarray(np.isnan(positions).any(1))}, np.where(np.isnan(raw), smooth, raw)


def _position(box: dict[str, float] | None) -> tuple[float, float]:
    return (box["x_bottom_middle"], box["y_bottom_middle"]) if box else (np.nan, np.nan)


def read_tracking_clip(folder: Path) -> Clip:
    """Its people have no positions. A clip with no `gt/gt.txt` is unlabelled."""
    path, labels = folder / "seqinfo.ini", folder / "gt" / "gt.txt"
    info = _read_ini(path)
    try:
        size = int(info["imheight"]), int(info["imwidth"])
        clip = Clip(folder, _images(folder), size, float(info["framerate"]))
    except KeyError, ValueError:
        raise InputError(
            f"{path} must give frameRate, imWidth and imHeight as numbers. Correct it."
        ) from None
    if labels.exists():
        roles = _read_ini(folder / "gameinfo.ini")
        balls = [key for key, role in roles.items() if role.lower().startswith("ball")]
        frames, nobody = read_mot_labels(labels), mot_people(np.empty((0, len(COLUMNS))))
        for frame in clip.images.keys() | frames.keys():
            rows = frames.get(frame, nobody)
            kept = np.array([f"trackletid_{track}" not in balls for track in rows["ids"].tolist()], bool)
            people = {name: rows[name][kept] for name in ("ids", "ignore", "boxes")}
            clip.people[frame] = people | {"feet": box_feet(people["boxes"])}
    return clip


def _read_ini(path: Path) -> dict[str, str]:
    """The [Sequence] section, with lower-case keys."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(path))
        return dict(parser["Sequence"])
    except configparser.Error, KeyError:
        raise InputError(f"{path} is not an INI file with a [Sequence] section. Copy it again.") from None


def _images(folder: Path) -> dict[int, Path]:
    if images := numbered_files(folder / "img1", IMAGE_SUFFIXES):
        return images
    raise InputError(f"{folder / 'img1'} has no image. Unzip the clip again.")
