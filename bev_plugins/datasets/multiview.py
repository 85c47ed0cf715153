"""Datasets in Wildtrack's layout."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mmengine.logging import print_log

from ..errors import InputError
from ..files import read_text
from ..geometry import Camera, Ground, Lattice, View, read_opencv_camera
from ..images import IMAGE_SUFFIXES
from ..registry import DATASETS
from .annotations import PositionCode, read_people
from .base import BEVDataset
from .camera_split import keep_half
from .folders import numbered_files


@dataclass(frozen=True)
class Site:
    """What a benchmark's label files do not say. `fps` is the rate at which its frame numbers count."""

    name: str
    cameras: Sequence[Camera]
    ground: Ground
    position_code: PositionCode
    fps: float
    first_test_frame: int


class MultiviewDataset(BEVDataset, ABC):
    """`Image_subsets/C<k>/<frame>.<ext>` and `annotations_positions/<frame>.json`, with any padding.

    The frames are those with labels and images. A copy that ends before the benchmark's test frames
    tests on its last tenth, and trains on the rest.

    Args:
        half: 0 or 1 keeps only that half of the ground, and the half of the cameras that suits it.
    """

    IDENTITY_STEP = 1

    def __init__(self, *args: Any, half: int | None = None, **kwargs: Any) -> None:
        if half not in (None, 0, 1):
            raise InputError(f"The dataset's half is {half}. Make it 0, 1 or None.")
        self.half = half
        super().__init__(*args, **kwargs)

    @abstractmethod
    def read_site(self) -> Site: ...

    def is_scored(self, frame: int) -> bool:
        """Whether a frame after the training frames belongs to the test split."""
        return True

    def load_data_list(self) -> list[dict[str, Any]]:
        labels = numbered_files(self.root / "annotations_positions", [".json"])
        site = self.read_site()
        self._metainfo.update(
            lattice=Lattice(site.position_code.origin), match_radius=0.5, identity_step=self.IDENTITY_STEP
        )
        folders = [self.root / "Image_subsets" / f"C{k + 1}" for k in range(len(site.cameras))]
        images = [numbered_files(folder, IMAGE_SUFFIXES) for folder in folders]
        present = sorted(labels.keys() & set().union(*images))
        if len(present) < len(labels):
            print_log(
                f"{self.root} has images for {len(present)} of {len(labels)} labelled frames.", "current"
            )
        frames = [frame for frame in self._split(present, site) if frame in self.frames]
        if not frames:
            raise InputError(f"{self.root} has no {self.split} frame with images and labels. Copy some in.")
        for folder, files in zip(folders, images, strict=True):
            if missing := [frame for frame in frames if frame not in files]:
                raise InputError(
                    f"{folder} has no image of frame {missing[0]}, which other cameras have "
                    f"({len(missing)} missing). Copy it in, or remove that frame's label file."
                )
        views = tuple(map(View.of, site.cameras))
        records = [
            {
                "sequence": site.name,
                "frame": frame,
                "time": frame / site.fps,
                "ground": site.ground,
                "views": views,
                "image_paths": tuple(str(files[frame]) for files in images),
                "people": read_people(labels[frame], site.position_code, len(views)),
            }
            for frame in frames
        ]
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

    def _opencv_cameras(self, names: Sequence[str], intrinsics: str, unit: float) -> list[Camera]:
        folder = self.root / "calibrations"
        if not (folder / intrinsics).is_dir():
            raise InputError(f"{folder / intrinsics} is missing. Check that --data-root suits the config.")
        return [
            read_opencv_camera(
                name,
                (1080, 1920),
                folder / intrinsics / f"intr_{name}.xml",
                folder / "extrinsic" / f"extr_{name}.xml",
                unit,
            )
            for name in names
        ]


@DATASETS.register_module()
class WildtrackDataset(MultiviewDataset):
    """Wildtrack (Chavdarova et al., 2018). Its images are already undistorted."""

    def read_site(self) -> Site:
        names = ["CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3"]
        cameras = self._opencv_cameras(names, "intrinsic_zero", unit=0.01)
        code = PositionCode((-3.0, -9.0), 0.025, (1440, 480))
        return Site("Wildtrack", cameras, Ground((-3.0, 9.0), (-9.0, 27.0)), code, 10, 1800)


@DATASETS.register_module()
class MultiviewXDataset(MultiviewDataset):
    """MultiviewX (Hou, Zheng and Gould, 2020)."""

    def read_site(self) -> Site:
        ground = Ground((0.0, 25.0), (0.0, 16.0))
        cameras = self._opencv_cameras([f"Camera{k}" for k in range(1, 7)], "intrinsic", unit=1.0)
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
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged. Render the scene again.") from None
