"""CityUHK-X-BEV: CityUHK-X (Kang and Chan) with the feet labels of BEV-Net (Dai et al., 2021)."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from ..errors import InputError
from ..geometry import View, bev_window
from ..registry import DATASETS
from .base import BEVDataset
from .cityuhk_files import OcclusionTable, Still, read_datalist, read_stills

INNER_FOLDER = "CityUHK-X-BEV"
DATALISTS = ("scene-mixed", "scene-split")


@DATASETS.register_module()
class CityUHKDataset(BEVDataset):
    """Reads a clone, or its inner folder. Scenes that a copy lacks are left out.

    A scene is a sequence, whose frames are its image indices. The ground is each camera's BEV window.

    Args:
        datalist: "scene-mixed" tests on other images of the training cameras, as BEV-Net does.
            "scene-split" tests on other cameras.
    """

    def __init__(self, *args: Any, datalist: str = "scene-mixed", **kwargs: Any) -> None:
        if datalist not in DATALISTS:
            raise InputError(f"The dataset's datalist is '{datalist}'. Make it {' or '.join(DATALISTS)}.")
        self.datalist = datalist
        super().__init__(*args, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        self._metainfo.update(match_radius=1.0, area_only=True)
        folder = self.root / INNER_FOLDER if (self.root / INNER_FOLDER).is_dir() else self.root
        stills = self._choose_stills(folder)
        tables = self._read_tables(folder, {path for path, _ in stills})
        records = [_record(path, index, still, tables.get(path)) for (path, index), still in stills.items()]

        labelled = sum(len(still.feet) for still in stills.values())
        if lost := labelled - sum(len(record["people"]["positions"]) for record in records):
            print_log(f"Left out {lost} of {labelled} people, with feet at or above the horizon.", "current")
        if unknown := [record["sequence"] for record in records if "occluded" not in record["people"]]:
            print_log(
                f"{len(unknown)} of {len(records)} images have no occlusion flags: annotations/{unknown[0]}/"
                "annotations.csv, for one, is missing or has other feet.",
                "current",
            )
        return records

    def _choose_stills(self, folder: Path) -> dict[tuple[Path, int], Still]:
        """The split's stills, by scene file and image index."""
        present = sorted(folder.glob("scene_*.h5"))
        if not present:
            raise InputError(f"{folder} has no scene_NNN.h5. Give --data-root a clone of CityUHK-X-BEV.")
        datalist = folder / f"{self.datalist}.datalist"
        if not datalist.exists():
            read_stills(present[0])  # reports a wrong folder, which is the likelier fault
        listed = [
            (folder / f"scene_{scene:03d}.h5", index)
            for scene, index in read_datalist(datalist, self.split)
            if index in self.frames
        ]
        scenes = {path: read_stills(path) for path in sorted({path for path, _ in listed} & set(present))}
        chosen = [(path, index) for path, index in listed if path in scenes]
        for path, index in chosen:
            if index >= len(scenes[path]):
                raise InputError(
                    f"{path} has no image {index}, which {datalist.name} lists. Copy both again."
                )
        if not chosen:
            raise InputError(f"{folder} has no {self.split} image of {datalist.name}. Copy more scenes in.")
        print_log(
            f"{datalist} lists {len(listed)} {self.split} images; {len(chosen)} are here.",
            "current",
            logging.INFO if len(chosen) == len(listed) else logging.WARNING,
        )
        return {(path, index): scenes[path][index] for path, index in chosen}

    def _read_tables(self, folder: Path, scenes: set[Path]) -> dict[Path, OcclusionTable]:
        """By scene file. `annotations` lies in the root, or beside the inner folder."""
        inside = self.root / "annotations"
        annotations = inside if inside.is_dir() else folder.resolve().parent / "annotations"
        paths = {scene: annotations / scene.stem / "annotations.csv" for scene in sorted(scenes)}
        return {scene: OcclusionTable(path) for scene, path in paths.items() if path.exists()}


def _record(path: Path, index: int, still: Still, table: OcclusionTable | None) -> dict[str, Any]:
    positions = still.camera.to_plane(still.feet)
    people = {"positions": positions, "feet": still.feet[:, None], "heads": still.heads[:, None]}
    if table and (occluded := table.find(still.feet)) is not None:
        people["occluded"] = occluded
    grounded = np.isfinite(positions).all(1)
    return {
        "sequence": path.stem,
        "frame": index,
        "time": float(index),
        "ground": bev_window(still.camera),
        "views": (View.of(still.camera),),
        "image_paths": (f"{path}#{index}",),
        "people": {key: values[grounded] for key, values in people.items()},
    }
