"""GMVD (Vora et al., 2023): many rendered sequences, each in MultiviewX's layout with a `config.json`."""

import json
import logging
from pathlib import Path
from typing import Any

from mmengine.logging import print_log

from ..errors import InputError
from ..files import read_text
from ..geometry import Ground
from ..registry import DATASETS
from .base import BEVDataset
from .multiview import PositionCode, Site, opencv_cameras, read_records

# The folders of the authors' train_datapath.csv, and how many it lists.
FOLDERS = {
    "train": ("DATASETS/scene[1236]/config[12]/seq[1-5]", "detect/gta_scene5", "detect/unity_scene[12]"),
    "test": ("DATASETS/scene5/config[12]/seq[1-5]",),
}
COUNTS = {"train": 43, "test": 10}
SAMPLES = 100  # a sequence in DATASETS is thinned by the longest stride that leaves this many frames


@DATASETS.register_module()
class GMVDDataset(BEVDataset):
    """Reads `GMVD_DATA`, or the folder that holds it, with the authors' split and frames.

    The files state no frame rate, so `time` counts frames and nothing is tracked.
    """

    def load_data_list(self) -> list[dict[str, Any]]:
        self._metainfo.update(match_radius=0.5)
        root = self.root / "GMVD_DATA" if (self.root / "GMVD_DATA").is_dir() else self.root
        folders = [path for pattern in FOLDERS[self.split] for path in sorted(root.glob(pattern))]
        records = [record for folder in folders for record in self._read_sequence(root, folder)]
        if not records:
            raise InputError(
                f"{root} has no {self.split} frame in {FOLDERS[self.split][0]}. Check --data-root, and run "
                "the dataset's vid2frame.py."
            )
        if (found := len({record["sequence"] for record in records})) < COUNTS[self.split]:
            print_log(
                f"{root} has frames of {found} of GMVD's {COUNTS[self.split]} {self.split} sequences. Its "
                "scores are not the benchmark's.",
                "current",
                logging.WARNING,
            )
        return records

    def _read_sequence(self, root: Path, folder: Path) -> list[dict[str, Any]]:
        group, *name = folder.relative_to(root).parts
        site, length = _read_site(folder, "_".join(name))
        used = range(0, length, max(length // SAMPLES, 1) if group == "DATASETS" else 1)
        return read_records(
            folder,
            site,
            lambda frames: [frame for frame in frames if frame in used and frame in self.frames],
            lambda people: _tidy(people, len(site.cameras)),
        )


def _read_site(folder: Path, name: str) -> tuple[Site, int]:
    """And the number of frames."""
    path = folder / "config.json"
    try:
        config = json.loads(read_text(path))
        (rows, columns), (height, width) = (map(int, config[key]) for key in ("grid_shape", "img_shape"))
        (x, y), cell = map(float, config["origin"]), float(config["grid_cell"])
        count, length = int(config["num_cam"]), int(config["num_frames"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} does not describe a sequence ({error!r}). Copy it again.") from None
    ground = Ground((x, x + columns * cell), (y, y + rows * cell))
    cameras = opencv_cameras(
        folder, [f"Camera{k + 1}" for k in range(count)], "intrinsic", 1, (height, width)
    )
    cameras = [camera.with_positive_depth(ground.centre) for camera in cameras]
    return Site(name, cameras, ground, PositionCode((x, y), cell, (rows, columns)), 1, 0), length


def _tidy(people: list[Any], num_cameras: int) -> list[dict[str, Any]]:
    """As in the authors' ground truth: no nulls, an id's first entry, and views by their order."""
    first: dict[Any, dict[str, Any]] = {}
    for person in filter(None, people):
        views = [{**view, "viewNum": index} for index, view in enumerate(person["views"][:num_cameras])]
        first.setdefault(person["personID"], {**person, "views": views})
    return list(first.values())
