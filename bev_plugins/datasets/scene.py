"""The labelled frames of a user's own scene."""

import logging
from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames import spread_evenly
from ..geometry import Ground, View
from ..registry import DATASETS
from ..scene import Scene, read_scene
from ..scene.labels import SceneLabels, read_scene_labels
from .base import BEVDataset

TEST_SHARE = 0.1
SITE_PICTURES = 15  # whose median shows the site with nobody in it


@DATASETS.register_module()
class SceneDataset(BEVDataset):
    """`data_root` is a scene file, or its folder. The last tenth of the labelled frames is the test split.

    A frame has the views of the cameras with a picture then. Only the labelled ground is learnt and scored.

    Args:
        single_camera: Whether the model takes one camera. People whose feet it cannot see are then ignored.
        camera: Keeps only the camera of this name.
    """

    ROOT = "your scene file"

    def __init__(self, *args: Any, single_camera: bool = False, camera: Any = None, **kwargs: Any) -> None:
        self.single_camera, self.names = single_camera, None if camera is None else [str(camera)]
        super().__init__(*args, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        scene = read_scene(self.root, self.names)
        if self.single_camera and len(scene.cameras) > 1:
            raise InputError(
                f"This model takes one camera, but {scene.path} has {len(scene.cameras)}. Use "
                f"booster_shot_fast_scene, or add --cfg-options dataset.camera={scene.cameras[0].name}."
            )
        self._metainfo.update(
            match_radius=1.0 if self.single_camera else 0.5, area_only=True, cameras=scene.cameras
        )
        labels = _read_labels(scene)
        paths = _find_pictures(scene, list(labels.positions))
        held_out = max(1, round(TEST_SHARE * len(paths)))
        frames = list(paths)[-held_out:] if self.split == "test" else list(paths)[:-held_out]
        frames = [frame for frame in frames if frame in self.frames]
        if not frames:
            raise InputError(
                f"{scene.labels} has no {self.split} frame among those chosen. Label more frames."
            )
        views = {camera.name: View.of(camera) for camera in scene.cameras}
        site_paths = {
            name: tuple(
                paths[n][name] for n in spread_evenly([n for n in frames if name in paths[n]], SITE_PICTURES)
            )
            for name in views
        }
        return [
            {
                "sequence": scene.path.stem,
                "frame": frame,
                "time": frame / scene.fps,
                "ground": scene.ground,
                "labelled_ground": labels.grounds[frame],
                "views": tuple(views[name] for name in paths[frame]),
                "image_paths": tuple(paths[frame].values()),
                **({"site_paths": site_paths} if self._shows_more(scene, labels.grounds[frame]) else {}),
                "people": self._people(scene, labels.positions[frame]),
            }
            for frame in frames
        ]

    def _shows_more(self, scene: Scene, labelled: Ground) -> bool:
        """Whether the model's maps reach past the labels. One camera's model maps its whole picture."""
        return (
            self.single_camera or not labelled.contains(np.stack([scene.ground.low, scene.ground.high])).all()
        )

    def _people(self, scene: Scene, positions: np.ndarray) -> dict[str, np.ndarray]:
        unseen = {"ignore": ~scene.cameras[0].project_plane(positions)[1]} if self.single_camera else {}
        return {"positions": positions, **unseen}


def _read_labels(scene: Scene) -> SceneLabels:
    if not scene.labels.exists():
        raise InputError(f"{scene.path} has no labels yet. Write {scene.labels} with 'bev-plugins label'.")
    labels = read_scene_labels(scene)
    if labels.faults:
        raise InputError(labels.faults[0])
    for warning in labels.warnings:
        _warn(warning)
    if not any(map(len, labels.positions.values())):
        raise InputError(f"{scene.labels} has nobody in it. Label frames that show people.")
    return labels


def _find_pictures(scene: Scene, frames: list[int]) -> dict[int, dict[str, str]]:
    """By frame and camera, the entries of `image_paths`."""
    paths = dict(zip(frames, scene.image_paths(frames), strict=True))
    counts = Counter(name for found in paths.values() for name in found)
    for camera in scene.cameras:
        if missing := len(frames) - counts[camera.name]:
            _warn(
                f"{scene.path}: camera '{camera.name}' has no picture of {missing} of {len(frames)} labelled "
                "frames. Those use the other cameras."
            )
    return paths


@cache  # a run builds its dataset several times
def _warn(message: str) -> None:
    logging.getLogger("bev_plugins").warning(message)
