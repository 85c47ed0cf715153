"""Datasets in Wildtrack's layout: Wildtrack, MultiviewX, Terrace and rendered scenes."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from ..errors import InputError
from ..files import read_text
from ..geometry import (
    Camera,
    Ground,
    GroundGrid,
    Lattice,
    View,
    coverage,
    read_opencv_camera,
    read_tsai_camera,
    tsai_camera,
)
from ..images import IMAGE_SUFFIXES
from ..registry import DATASETS
from .base import BEVDataset, numbered_files

# EPFL CVLab's Tsai calibration, one column per camera. A clone of 3DROM has no calibration files.
TERRACE_SENSOR = {"width": 720, "height": 576, "dpx": 0.023, "dpy": 0.023, "sx": 1}
TERRACE_CALIBRATION = {
    "focal": (20.161920, 19.529144, 19.903218, 20.047015),
    "kappa1": (5.720865e-04, 5.184242e-04, 3.511557e-04, 4.347668e-04),
    "cx": (366.514507, 360.228130, 355.506436, 349.154019),
    "cy": (305.832552, 255.166919, 241.205640, 245.786168),
    "tx": (-4844.1913843, -65.433635, 1978.2813424, 4673.7509054),
    "ty": (551.09448682, 1594.811988, -940.27627332, -25.743341287),
    "tz": (4966.7438357, 2113.640844, 12397.750058, 8415.5952460),
    "rx": (1.9007833770, 1.9347282363, -1.8289537286, -1.8418460467),
    "ry": (0.49730769727, -0.70418616982, 0.37748154985, -0.46728290805),
    "rz": (0.18415452559, -0.23783238362, 3.0218614321, -3.0205552749),
}
COVERAGE_CELL = 0.25  # metres between the points at which coverage is counted


@dataclass(frozen=True)
class PositionCode:
    """What `positionID` counts: rows of `shape[1]` points along x, `step` metres apart, from `origin`."""

    origin: tuple[float, float]
    step: float
    shape: tuple[int, int]

    def to_metres(self, codes: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(codes, self.shape[1])
        return np.column_stack([columns, rows]) * self.step + self.origin


def read_annotations(
    path: Path, code: PositionCode, num_cameras: int, tidy: Callable[[list[Any]], list[Any]] = list
) -> dict[str, np.ndarray]:
    """`positions` (N, 2), `ids` (N,) and `boxes` (N, V, 4) of the people whom some camera sees."""
    try:
        people = json.loads(read_text(path))
        if not isinstance(people, list):
            raise TypeError("not a list of people")
        people = tidy(people)
        ids = np.array([int(person["personID"]) for person in people], dtype=np.int64)
        codes = np.array([int(person["positionID"]) for person in people], dtype=np.int64)
        boxes = np.full((len(people), num_cameras, 4), np.nan)
        for row, person in zip(boxes, people, strict=True):
            for view in person["views"]:
                if not 0 <= int(view["viewNum"]) < num_cameras:
                    raise ValueError(f"viewNum {view['viewNum']} with {num_cameras} cameras")
                row[int(view["viewNum"])] = view["xmin"], view["ymin"], view["xmax"], view["ymax"]
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is cut short or not JSON (line {error.lineno}). Copy it again.") from None
    except KeyError as error:
        raise InputError(f"{path}: a person has no {error}. Add it.") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} does not fit this dataset ({error}). Check --data-root.") from None
    outside = codes[(codes < 0) | (codes >= code.shape[0] * code.shape[1])]
    if len(outside):
        raise InputError(f"{path}: positionID {outside[0]} is off this dataset's grid. Check --data-root.")
    boxes[(boxes == -1).all(-1)] = np.nan  # a single -1 is a real coordinate
    seen = np.isfinite(boxes).all(-1).any(-1)
    return {"positions": code.to_metres(codes[seen]), "ids": ids[seen], "boxes": boxes[seen]}


@dataclass(frozen=True)
class Site:
    """What a benchmark's label files do not say. `fps` is the rate at which its frame numbers count."""

    name: str
    cameras: Sequence[Camera]
    ground: Ground
    position_code: PositionCode
    fps: float
    first_test_frame: int


def read_records(
    root: Path,
    site: Site,
    choose: Callable[[list[int]], list[int]],
    tidy: Callable[[list[Any]], list[Any]] = list,
) -> list[dict[str, Any]]:
    """Of the frames to `choose` from those with images and labels. `tidy` gets each file's people first."""
    labels = numbered_files(root / "annotations_positions", [".json"])
    folders = [root / "Image_subsets" / f"C{k + 1}" for k in range(len(site.cameras))]
    images = [numbered_files(folder, IMAGE_SUFFIXES) for folder in folders]
    present = sorted(labels.keys() & set().union(*images))
    if len(present) < len(labels):
        print_log(f"{root} has images for {len(present)} of {len(labels)} labelled frames.", "current")
    frames = choose(present)
    for folder, files in zip(folders, images, strict=True):
        if missing := [frame for frame in frames if frame not in files]:
            raise InputError(
                f"{folder} has no image of frame {missing[0]}, which other cameras have "
                f"({len(missing)} missing). Copy it in, or remove that frame's label file."
            )
    views = tuple(map(View.of, site.cameras))
    return [
        {
            "sequence": site.name,
            "frame": frame,
            "time": frame / site.fps,
            "ground": site.ground,
            "views": views,
            "image_paths": tuple(str(files[frame]) for files in images),
            "people": read_annotations(labels[frame], site.position_code, len(views), tidy),
        }
        for frame in frames
    ]


def opencv_cameras(
    root: Path, names: Sequence[str], intrinsics: str, unit: float, size: tuple[int, int] = (1080, 1920)
) -> list[Camera]:
    folder = root / "calibrations"
    if not (folder / intrinsics).is_dir():
        raise InputError(f"{folder / intrinsics} is missing. Check that --data-root suits the config.")
    return [
        read_opencv_camera(
            name,
            size,
            folder / intrinsics / f"intr_{name}.xml",
            folder / "extrinsic" / f"extr_{name}.xml",
            unit,
        )
        for name in names
    ]


class MultiviewDataset(BEVDataset, ABC):
    """`Image_subsets/C<k>/<frame>.<ext>` and `annotations_positions/<frame>.json`, with any padding.

    The frames are those with labels and images. A copy that ends before the benchmark's test frames
    tests on its last tenth, and trains on the rest.

    Args:
        half: 0 or 1 keeps only that half of the ground, and the half of the cameras that suits it.
        round_down: Rounds detections down to the benchmark's lattice for scoring, as the authors' code does.
    """

    IDENTITY_STEP = 1

    def __init__(self, *args: Any, half: int | None = None, round_down: bool = False, **kwargs: Any) -> None:
        if half not in (None, 0, 1):
            raise InputError(f"The dataset's half is {half}. Make it 0, 1 or None.")
        self.half, self.round_down = half, round_down
        super().__init__(*args, **kwargs)

    @abstractmethod
    def read_site(self) -> Site: ...

    def is_scored(self, frame: int) -> bool:
        """Whether a frame after the training frames belongs to the test split."""
        return True

    def load_data_list(self) -> list[dict[str, Any]]:
        numbered_files(self.root / "annotations_positions", [])  # a wrong folder is the likeliest fault
        site = self.read_site()
        lattice = Lattice(site.position_code.origin, round_down=self.round_down)
        self._metainfo.update(lattice=lattice, match_radius=0.5, identity_step=self.IDENTITY_STEP)
        records = read_records(
            self.root, site, lambda frames: [n for n in self._split(frames, site) if n in self.frames]
        )
        if not records:
            raise InputError(f"{self.root} has no {self.split} frame with images and labels. Copy some in.")
        return records if self.half is None else keep_half(records, self.half)

    def _split(self, frames: list[int], site: Site) -> list[int]:
        first_test = site.first_test_frame
        test = [frame for frame in frames if frame >= first_test and self.is_scored(frame)]
        if frames and not test:
            test = frames[len(frames) * 9 // 10 :]
            first_test = test[0]
            print_log(
                f"{self.root} has none of {site.name}'s test frames, so frames from {first_test} on stand "
                "in for them. Its scores are not the benchmark's.",
                "current",
                logging.WARNING,
            )
        return test if self.split == "test" else [frame for frame in frames if frame < first_test]


@DATASETS.register_module()
class WildtrackDataset(MultiviewDataset):
    """Wildtrack (Chavdarova et al., 2018). Its images are already undistorted."""

    def read_site(self) -> Site:
        names = ["CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3"]
        cameras = opencv_cameras(self.root, names, "intrinsic_zero", unit=0.01)
        code = PositionCode((-3.0, -9.0), 0.025, (1440, 480))
        return Site("Wildtrack", cameras, Ground((-3.0, 9.0), (-9.0, 27.0)), code, 10, 1800)


@DATASETS.register_module()
class MultiviewXDataset(MultiviewDataset):
    """MultiviewX (Hou, Zheng and Gould, 2020)."""

    def read_site(self) -> Site:
        ground = Ground((0.0, 25.0), (0.0, 16.0))
        cameras = opencv_cameras(self.root, [f"Camera{k}" for k in range(1, 7)], "intrinsic", unit=1.0)
        cameras = [camera.with_positive_depth(ground.centre) for camera in cameras]
        return Site("MultiviewX", cameras, ground, PositionCode((0.0, 0.0), 0.025, (640, 1000)), 2, 360)


@DATASETS.register_module()
class RenderedDataset(MultiviewDataset):
    """A synthetic scene, which its `site.json` describes."""

    def read_site(self) -> Site:
        path = self.root / "site.json"
        try:
            site = json.loads(read_text(path))
            ground = Ground(**site["ground"])
            cameras = [Camera.from_dict(camera) for camera in site["cameras"]]
            lattice = Lattice((ground.x[0], ground.y[0]))
            columns, rows = lattice.to_steps(ground.high).tolist()
            code = PositionCode(lattice.origin, lattice.step, (rows, columns))
            return Site("Rendered", cameras, ground, code, float(site["fps"]), int(site["first_test_frame"]))
        except KeyError, TypeError, ValueError:
            raise InputError(f"{path} is damaged. Render the scene again.") from None


@DATASETS.register_module()
class TerraceDataset(MultiviewDataset):
    """EPFL's Terrace (Fleuret, Berclaz, Lengagne and Fua, 2008), with the labels and split of 3DROM.

    It reads the Terrace folder, or a whole clone of 3DROM.
    """

    IDENTITY_STEP = 25  # the ids of the frames in between do not carry over

    def load_data_list(self) -> list[dict]:
        if (self.root / "code" / "Terrace").is_dir():
            self.root = self.root / "code" / "Terrace"
        return super().load_data_list()

    def read_site(self) -> Site:
        cameras = [self._camera(index).resized((288, 360)) for index in range(4)]
        code = PositionCode((-0.375, -1.375), 0.25, (44, 30))
        return Site("Terrace", cameras, Ground((-0.5, 7.0), (-1.5, 9.5)), code, 25, 2516)

    def is_scored(self, frame: int) -> bool:
        return frame % 25 in (0, 10)

    def _camera(self, index: int) -> Camera:
        name, folder = f"C{index + 1}", self.root / "calibrations"
        if folder.is_dir():
            return read_tsai_camera(name, folder / f"terrace-tsai-c{index}.xml")
        return tsai_camera(
            name, TERRACE_SENSOR | {key: values[index] for key, values in TERRACE_CALIBRATION.items()}
        )


def halves(ground: Ground) -> tuple[Ground, Ground]:
    """The lower and the upper half of the longer side."""
    (width, depth), (x, y) = ground.high - ground.low, ground.centre.tolist()
    if width >= depth:
        return replace(ground, x=(ground.x[0], x)), replace(ground, x=(x, ground.x[1]))
    return replace(ground, y=(ground.y[0], y)), replace(ground, y=(y, ground.y[1]))


def share_cameras(cameras: Sequence[Camera], areas: tuple[Ground, Ground]) -> tuple[list[int], list[int]]:
    """Equally many cameras' indices for each area, so that they see the most. An odd one out is left out."""
    points = [GroundGrid(area, COVERAGE_CELL).centres() for area in areas]
    first, second = ([coverage([camera], each).mean() for camera in cameras] for each in points)
    order, count = np.argsort(np.subtract(second, first), kind="stable").tolist(), len(cameras) // 2
    return sorted(order[:count]), sorted(order[len(order) - count :])


def keep_half(records: Sequence[dict[str, Any]], half: int) -> list[dict[str, Any]]:
    """A fixed rig's records, cut down to one half's ground, its cameras, and the people on it."""
    areas, views = halves(records[0]["ground"]), records[0]["views"]
    kept = share_cameras([view.camera for view in views], areas)[half]
    shared = {"ground": areas[half], "views": tuple(views[index] for index in kept)}

    def cut(record: dict[str, Any]) -> dict[str, Any]:
        people = {**record["people"], "boxes": record["people"]["boxes"][:, kept]}
        here = (people["positions"] >= areas[1].low).all(1) == bool(half)
        return {
            **record,
            **shared,
            "image_paths": tuple(record["image_paths"][index] for index in kept),
            "people": {key: values[here] for key, values in people.items()},
        }

    return list(map(cut, records))
