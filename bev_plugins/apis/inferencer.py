"""Load a model, call it, and get people's positions."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..footage.playback import Absences
from ..geometry import Camera, Ground, bev_window
from ..locating.trained.loading import load_model
from ..scene import read_scene, require_cameras
from ..tracking import PointTracker
from .overlap import read_ahead
from .pictures import Pictures, fitted, named_images
from .result import People


class _Prepared(NamedTuple):
    frame: int
    time: float
    images: Mapping[str, np.ndarray]
    batch: Any
    duration: float


class BEVInferencer:
    """Locates the people in one instant when called, and follows them with `stream` or `track`.

    Args:
        model: A file that `bev-plugins train` or `export` wrote.
        scene: A scene file, whose cameras and ground replace those that the model was trained with.
        cameras: The names of the cameras to use, or calibrated `Camera`s to use instead. Without those or a
            scene, a model that has a camera network predicts its camera.
        ground: The watched area, in place of the scene's or the model's.
        threshold: The least score, in place of the model's.
        device: As in "cpu" or "cuda:1". By default, a GPU if there is one.
    """

    def __init__(
        self,
        model: str | Path,
        scene: str | Path | None = None,
        *,
        cameras: Sequence[str] | Sequence[Camera] | None = None,
        ground: Ground | None = None,
        threshold: float | None = None,
        device: str | None = None,
    ) -> None:
        chosen: list[str | Camera] = [cameras] if isinstance(cameras, str | Camera) else list(cameras or ())
        names = [camera.name if isinstance(camera, Camera) else camera for camera in chosen]
        calibrated = [camera for camera in chosen if isinstance(camera, Camera)]
        if calibrated and (scene is not None or len({camera.name for camera in calibrated}) < len(chosen)):
            raise InputError("Give either a scene, or calibrated cameras that each have a name of their own.")
        self.model = load_model(model, device, calibrated=scene is not None or bool(calibrated))
        if threshold is not None:
            self.model.threshold = threshold
        self.scene = None if scene is None else read_scene(scene, names or None, lenient=True)
        site = self.scene or self.model
        rig = {camera.name: camera for camera in calibrated or site.cameras}
        if self.scene is None and names:
            require_cameras(names, rig, model)
            rig = {name: rig[name] for name in names}
        self.cameras = tuple(rig[name] for name in sorted(rig))
        self.ground, detector = ground or site.ground, self.model.detector
        self._ground_follows_pose = (
            not ground and detector.predicts_camera and detector.pose_net.predicts_pose
        )
        self._arranged = self.model.arrange(self.cameras)  # may add cameras that never have a picture
        self._absences = self.scene.footage.absences if self.scene else Absences()
        if self.scene and not names:
            self._report_absent({camera.name for camera in self._arranged} - rig.keys())

    def __call__(self, pictures: Pictures) -> People:
        """The people in one instant: an RGB array or a file for each camera's name, or a lone camera's."""
        return self._locate(self._prepare(0, 0.0, self._named(pictures, {})))

    def stream(self, frames: Container[int] | None = None) -> Iterator[People]:
        """The tracked people of the scene's frames, or of those chosen, one frame after another."""
        if self.scene is None:
            raise InputError("There is no scene to stream. Give one, as in BEVInferencer(model, scene).")
        instants = (
            self._prepare(each.frame, each.time, each.images, each.duration)
            for each in self.scene.instants(frames)
        )
        # A live picture would only grow stale, and Ctrl-C would have to wait for a silent camera.
        return self._follow(read_ahead(instants) if self.scene.spans else instants)

    def track(self, instants: Iterable[tuple[float, Pictures]]) -> Iterator[People]:
        """The tracked people of each (seconds, pictures), with the pictures as for a call."""
        depths: dict[str, int] = {}
        return self._follow(
            self._prepare(frame, time, self._named(pictures, depths))
            for frame, (time, pictures) in enumerate(instants)
        )

    def _named(self, pictures: Pictures, depths: dict[str, int]) -> dict[str, np.ndarray]:
        names = [camera.name for camera in self.cameras]
        images = named_images(pictures, names, depths)
        self._report_absent({*names} - images.keys())
        return images

    def _report_absent(self, names: set[str]) -> None:
        for name in sorted(names):
            self._absences.report(name, "has no picture.")

    def _prepare(
        self, frame: int, time: float, images: Mapping[str, np.ndarray], duration: float = 0.0
    ) -> _Prepared:
        ordered = [images.get(camera.name) for camera in self._arranged]
        cameras = tuple(map(fitted, self._arranged, ordered))
        batch = self.model.prepare(ordered, cameras, self.ground, frame, time)
        return _Prepared(frame, time, images, batch, duration)

    def _locate(self, prepared: _Prepared) -> People:
        frame, time, images, batch, duration = prepared
        sample = self.model.predict(batch)
        found, cameras = (
            sample.pred_instances,
            (sample.pred_camera,) if "pred_camera" in sample else self.cameras,
        )
        ground = bev_window(cameras[0]) if self._ground_follows_pose else self.ground
        positions, kept = ground.confine(found.positions)
        return People(
            positions[kept], found.scores[kept], None, frame, time, images, cameras, ground, duration
        )

    def _follow(self, instants: Iterator[_Prepared]) -> Iterator[People]:
        tracker = PointTracker()
        for people in map(self._locate, instants):
            yield replace(people, ids=tracker.update(people.positions, people.time, people.scores))
