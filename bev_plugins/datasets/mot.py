"""One calibrated camera in MOTChallenge's layout, such as PETS09-S2L1 of 3D MOT 2015."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from ..errors import InputError
from ..geometry import Camera, Ground, View, box_feet, read_tsai_camera
from ..images import IMAGE_SUFFIXES
from ..registry import DATASETS
from ..tables import read_table
from .base import BEVDataset, numbered_files

MARGIN = 2.0  # metres around the training labels
COLUMNS = (
    *("frame frameid framenumber", "id trackid personid"),
    *("left bbleft", "top bbtop", "width bbwidth", "height bbheight"),
    *("flag conf confidence", "x", "y", "z"),
)


@DATASETS.register_module()
class MOTDataset(BEVDataset):
    """`img1/<frame>.<ext>`, `gt/gt.txt` and one Tsai XML in `maps/`. A frame with no row has nobody in it.

    Args:
        first_test_frame: Earlier frames are for training.
        fps: The rate at which frame numbers count.
        ground: `x` and `y`, each (low, high) metres. By default, the bounds of the training labels plus
            2 m, rounded outwards to whole metres.
    """

    def __init__(
        self,
        *args: Any,
        first_test_frame: int,
        fps: float,
        ground: Mapping[str, Sequence[float]] | None = None,
        **kwargs: Any,
    ) -> None:
        if not fps > 0:
            raise InputError(f"The dataset's fps is {fps}. Make it positive.")
        self.first_test_frame, self.fps = first_test_frame, fps
        self.ground = None if ground is None else _parse_ground(ground)
        super().__init__(*args, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        self._metainfo.update(match_radius=1.0, identity_step=1)
        images = numbered_files(self.root / "img1", IMAGE_SUFFIXES)
        camera = self._read_camera()
        labels = self._read_labels(camera)
        if missing := len(labels.keys() - images.keys()):
            print_log(f"{self.root} has no image for {missing} of {len(labels)} labelled frames.", "current")
        frames = [
            frame
            for frame in sorted(images)
            if (frame >= self.first_test_frame) == (self.split == "test") and frame in self.frames
        ]
        if not frames:
            raise InputError(
                f"{self.root / 'img1'} has no {self.split} frame, with first_test_frame="
                f"{self.first_test_frame}. Copy some in, or change that."
            )
        nobody = _with_points(mot_people(np.empty((0, len(COLUMNS)))), camera)
        ground, views = self.ground or self._ground_around(labels), (View.of(camera),)
        return [
            {
                "sequence": self.root.resolve().name,
                "frame": frame,
                "time": frame / self.fps,
                "ground": ground,
                "views": views,
                "image_paths": (str(images[frame]),),
                "people": labels.get(frame, nobody),
            }
            for frame in frames
        ]

    def _read_camera(self) -> Camera:
        folder = self.root / "maps"
        paths = list(folder.glob("[!.]*.[xX][mM][lL]"))
        if len(paths) != 1:
            raise InputError(f"{folder} has {len(paths)} XML files. Put one there, the Tsai calibration.")
        return read_tsai_camera(paths[0].stem, paths[0])

    def _read_labels(self, camera: Camera) -> dict[int, dict[str, np.ndarray]]:
        path = self.root / "gt" / "gt.txt"
        labels = {frame: _with_points(people, camera) for frame, people in read_mot_labels(path).items()}
        if not labels:
            raise InputError(f"{path} has no rows. Copy it again.")
        for frame, people in labels.items():
            if len(lost := people["ids"][np.isnan(people["feet"]).any((1, 2))]):
                raise InputError(
                    f"{path}: id {lost[0]} of frame {frame} is not on the ground in front of the camera. "
                    "Give its x and y in metres, or check the calibration."
                )
        return labels

    def _ground_around(self, labels: Mapping[int, Mapping[str, np.ndarray]]) -> Ground:
        training = [people["positions"] for frame, people in labels.items() if frame < self.first_test_frame]
        if not training:
            raise InputError(
                f"{self.root} has no labels before frame {self.first_test_frame} to find the ground from. "
                "Give the dataset ground=dict(x=(low, high), y=(low, high))."
            )
        positions = np.concatenate(training)
        x, y = np.column_stack([np.floor(positions.min(0) - MARGIN), np.ceil(positions.max(0) + MARGIN)])
        return _parse_ground({"x": x, "y": y})


def _with_points(people: dict[str, np.ndarray], camera: Camera) -> dict[str, np.ndarray]:
    """Adds `feet` and `heads`, and places whoever has no position by the bottom of their box."""
    boxes = people["boxes"][:, 0]
    bottoms = box_feet(boxes)
    from_box = camera.to_plane(bottoms)
    positions = np.where(np.isnan(people["positions"]), from_box, people["positions"])
    feet, heads = camera.project_plane(positions)[0], np.column_stack([bottoms[:, 0], boxes[:, 1]])
    return {**people, "positions": positions, "feet": feet[:, None], "heads": heads[:, None]}


def _parse_ground(ground: Mapping[str, Any]) -> Ground:
    try:
        (left, right), (near, far) = (map(float, ground[axis]) for axis in "xy")
        if -np.inf < left < right < np.inf and -np.inf < near < far < np.inf:
            return Ground((left, right), (near, far))
    except KeyError, TypeError, ValueError:
        pass
    raise InputError(f"The dataset's ground is {ground}. Make it dict(x=(low, high), y=(low, high)) metres.")


def read_mot_labels(path: Path) -> dict[int, dict[str, np.ndarray]]:
    """The people of each frame that has a row in `gt.txt`, as `mot_people` gives them."""
    frames: dict[int, dict[float, list[float]]] = defaultdict(dict)
    table = read_table(path, COLUMNS)
    for index, row in enumerate(table.numbers(*(column.split()[0] for column in COLUMNS)).tolist()):
        place, (frame, person, _, _, width, height, *_) = table.place(index), row
        if not (frame.is_integer() and person.is_integer() and frame >= 0 and 0 <= person < 2**53):
            raise InputError(f"{place}: frame and id must be whole numbers from 0 up. Correct them.")
        if min(width, height) <= 0:
            raise InputError(f"{place}: the box is {width:g} x {height:g}. Give it a width and a height.")
        if person in frames[int(frame)]:
            raise InputError(f"{place}: frame {frame:.0f} already has id {person:.0f}. Remove one row.")
        frames[int(frame)][person] = row
    return {frame: mot_people(np.array(list(rows.values()))) for frame, rows in frames.items()}


def mot_people(rows: np.ndarray) -> dict[str, np.ndarray]:
    """From (N, 10) rows: `ids` and `ignore` (N,), `boxes` (N, 1, 4), and `positions` (N, 2) or NaN."""
    corners, sizes, positions = rows[:, 2:4], rows[:, 4:6], rows[:, 7:9]
    return {
        "positions": np.where((positions == -1).all(1, keepdims=True), np.nan, positions),
        "ids": rows[:, 1].astype(np.int64),
        "ignore": rows[:, 6] == 0,
        "boxes": np.column_stack([corners, corners + sizes])[:, None],
    }
