"""SoccerNet's broadcast clips, as downloaded, without the ball."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from ..errors import InputError
from ..geometry import PITCH_AREA, Camera, Ground, View, read_soccernet_camera
from ..registry import DATASETS
from .base import BEVDataset
from .soccernet_labels import Clip, GSRClip, read_gsr_clip, read_tracking_clip

STAND_IN_WIDTH = 40.0  # metres across the picture, at which a broadcast's players have about their true size
BORROWING_TIME = 0.2  # seconds for which one frame's camera may serve for another's


def stand_in_camera(size: tuple[int, int]) -> Camera:
    """Fills the place of an unknown camera. It looks straight down, with x to the right and y downwards."""
    cam2img = np.array([[size[1], 0, (size[1] - 1) / 2], [0, size[1], (size[0] - 1) / 2], [0, 0, 1]])
    return Camera("stand-in", size, cam2img, np.column_stack([np.diag([1, 1, -1]), [0, 0, STAND_IN_WIDTH]]))


class MovingCamera:
    """A clip's cameras, each worked out once, when it is first needed.

    Args:
        source: Gives a frame's own camera, or None.
        frames: The clip's frame numbers.
        reach: How many frames away a camera still `covers` a frame.
    """

    def __init__(self, source: Callable[[int], Camera | None], frames: Iterable[int], reach: int) -> None:
        self._source, self._frames, self._reach = source, set(frames), reach
        self._known: dict[int, Camera | None] = {}

    def covers(self, frame: int) -> bool:
        """Looks as far ahead as it may, so that going through a clip works out few of its cameras."""
        window = range(frame + self._reach, frame - self._reach - 1, -1)
        return any(map(self._known.get, window)) or any(map(self._own, window))

    def nearest(self, frame: int) -> Camera:
        """The frame's own camera, or else the nearest frame's. The clip must have one."""
        return self._own(frame) or next(
            filter(None, map(self._own, sorted(self._frames, key=lambda other: (abs(other - frame), other))))
        )

    def _own(self, frame: int) -> Camera | None:
        if frame in self._frames and frame not in self._known:
            self._known[frame] = self._source(frame)
        return self._known.get(frame)


class SoccerNetDataset(BEVDataset, ABC):
    """`SPLIT/CLIP/img1/000001.jpg`, where unzipping may have doubled `SPLIT`. A clip is a sequence.

    The "train" split has only the labelled frames, and the others have every frame.
    """

    SPLITS = ("train", "valid", "test", "challenge")
    CLIPS: str

    @abstractmethod
    def read_records(self, folder: Path) -> list[dict[str, Any]]:
        """One clip's records."""

    def load_data_list(self) -> list[dict[str, Any]]:
        self._metainfo.update(match_radius=1.0, identity_step=1)
        split = self.root / self.split
        split = split / self.split if (split / self.split).is_dir() else split
        folders = sorted(path for path in split.glob(self.CLIPS) if path.is_dir())
        if not folders:
            raise InputError(
                f"{split} has no {self.CLIPS} folder. Unzip the split there, or check --data-root."
            )
        records = [record for folder in folders for record in self.read_records(folder)]
        labelled = [record for record in records if "people" in record]
        if len(labelled) < len(records):
            print_log(
                f"{len(records) - len(labelled)} of {len(records)} frames in {split} have no labels.",
                "current",
            )
        records = labelled if self.split == "train" else records
        if not records:
            raise InputError(f"{split} has no frame to use. Copy some in, or change the dataset's frames.")
        return records

    def records_of(self, clip: Clip, **shared: Any) -> list[dict[str, Any]]:
        if missing := len(clip.people.keys() - clip.images.keys()):
            print_log(f"{clip.folder} has no image for {missing} labelled frames.", "current")
        return [
            {"sequence": clip.folder.name, "frame": frame, "time": frame / clip.fps, **shared}
            | {"image_paths": (str(path),)}
            | ({"people": clip.people[frame]} if frame in clip.people else {})
            for frame, path in sorted(clip.images.items())
            if frame in self.frames
        ]


@DATASETS.register_module()
class SoccerNetGSRDataset(SoccerNetDataset):
    """Game State Reconstruction (Somers et al., 2024): positions on the pitch, from a moving camera.

    A frame with no camera takes that of the nearest frame. If that is over 0.2 s away, the frame is left out
    of the "train" split. A person with no pitch position is `unplaced`, and put where the camera sees them.

    Args:
        cameras: "labels" fits each frame's to its people and pitch lines. A folder has SoccerNet camera
            files: `FOLDER/000001.json` in each clip, or `FOLDER/camera_<image_id>.json` for all of them.
            None is for a model that predicts the camera; each view then holds a stand-in.
    """

    CLIPS = "SNGS-*"

    def __init__(self, *args: Any, cameras: str | None = "labels", **kwargs: Any) -> None:
        self.cameras = cameras
        self._moving: dict[str, MovingCamera] = {}
        super().__init__(*args, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        if self.cameras is None and self.split == "train":
            raise InputError("Training needs cameras. Set the dataset's cameras to labels, or to a folder.")
        source = {"labels": "labels", None: "none"}.get(self.cameras, "files")
        self._metainfo.update(camera_source=source, gsr_split=self.split, image_id_prefixes={})
        records = super().load_data_list()
        if self.cameras is None:
            return records
        near = [record for record in records if self._moving[record["sequence"]].covers(record["frame"])]
        training = self.split == "train"
        covered = {record["sequence"] for record in near}
        bare = sorted({record["sequence"] for record in records} - covered)
        if bare and not (training and near):
            raise InputError(
                f"cameras='{self.cameras}' gives no camera for {bare[0]} in {self.root / self.split}. Name a "
                "folder of camera files, or None for a model that predicts the camera."
            )
        if len(near) < len(records):
            print_log(
                f"{len(records) - len(near)} of {len(records)} {self.split} frames have no camera within "
                f"{BORROWING_TIME} s, and {'are left out' if training else 'take the nearest one'}.",
                "current",
                logging.WARNING,
            )
        return near if training else records

    def read_records(self, folder: Path) -> list[dict[str, Any]]:
        clip = read_gsr_clip(folder, split_digit=self.SPLITS.index(self.split) + 1)
        self._metainfo["image_id_prefixes"][folder.name] = clip.id_prefix
        if self.cameras is None:
            return self.records_of(clip, ground=PITCH_AREA, views=(View.of(stand_in_camera(clip.size)),))
        source = (
            clip.fit_camera
            if self.cameras == "labels"
            else partial(_read_camera, self._camera_folder(folder, self.cameras), clip)
        )
        self._moving[folder.name] = MovingCamera(source, clip.images, round(BORROWING_TIME * clip.fps))
        return self.records_of(clip, ground=PITCH_AREA)

    def get_data_info(self, idx: int) -> dict[str, Any]:
        """Adds the camera, which is fitted or read only now."""
        record = super().get_data_info(idx)
        if self.cameras is not None:
            camera = self._moving[record["sequence"]].nearest(record["frame"])
            record["views"] = (View.of(camera),)
            if (people := record.get("people")) and (unplaced := people["unplaced"]).any():
                people["positions"][unplaced] = camera.to_plane(people["feet"][unplaced, 0])
        return record

    def _camera_folder(self, clip: Path, name: str) -> Path:
        for folder in (clip / name, self.root / name, Path(name).expanduser()):
            if folder.is_dir():
                return folder
        raise InputError(f"Neither {clip / name} nor {name} is a folder. Correct the dataset's cameras.")


def _read_camera(folder: Path, clip: GSRClip, frame: int) -> Camera | None:
    paths = [folder / f"camera_{clip.id_prefix}{frame:06d}.json"]
    if folder.is_relative_to(clip.folder):
        paths.append(folder / f"{frame:06d}.json")
    return next(
        (read_soccernet_camera(path, "broadcast", clip.size) for path in paths if path.is_file()), None
    )


@DATASETS.register_module()
class SoccerNetTrackingDataset(SoccerNetDataset):
    """Tracking (Cioppa et al., 2022), which has image positions only.

    Its "ground" is the picture itself, as `stand_in_camera` sees it, so only image scores are reported.
    """

    CLIPS = "SNMOT-*"

    def read_records(self, folder: Path) -> list[dict[str, Any]]:
        self._metainfo.update(camera_source="stand_in")
        clip = read_tracking_clip(folder)
        camera = stand_in_camera(clip.size)
        for people in clip.people.values():
            people["positions"] = camera.to_plane(people["feet"][:, 0])
        x, y = camera.to_plane(np.subtract(clip.size[::-1], 0.5)).tolist()
        return self.records_of(clip, ground=Ground((-x, x), (-y, y)), views=(View.of(camera),))
