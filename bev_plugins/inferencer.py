"""Load a model or the public detector, call it, and get people's positions."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from .errors import InputError, require_cameras
from .footage.given import Pictures, given_instants
from .footage.playback import Absences
from .geometry import Camera, Ground
from .health import MonitoredLocator
from .locating import Locator
from .locating.boxes.detectors import DEFAULT_DETECTOR, load_detector
from .locating.boxes.locator import RATE, BoxLocator
from .pipeline import Result, Tracker, follow, only_seen
from .scene import Scene, read_scene
from .tracking import PointTracker

DETECTOR = "detector"


class BEVInferencer:
    """Locates the people in one instant when called, and follows them with `stream` or `track`.

    Args:
        model: A file that `bev-plugins train` or `export` wrote, or "detector" for a person detector.
        scene: A scene or its file, whose cameras and ground replace those that the model was trained with.
        cameras: The names of the cameras to use, or calibrated `Camera`s to use instead. Without those or a
            scene, a model that has a camera network predicts its camera.
        ground: The watched area, in place of the scene's or the model's.
        threshold: The least score, in place of the model's.
        device: As in "cpu" or "cuda:1". By default, a GPU if there is one.
        detector: With "detector", the one to use in place of DETR.

    Attributes:
        rate: The instants a second that `stream` locates by default. None is all.
    """

    def __init__(
        self,
        model: str | Path,
        scene: str | Path | Scene | None = None,
        *,
        cameras: Sequence[str] | Sequence[Camera] | None = None,
        ground: Ground | None = None,
        threshold: float | None = None,
        device: str | None = None,
        detector: str | Path | Callable[..., Any] | None = None,
    ) -> None:
        chosen: list[str | Camera] = [cameras] if isinstance(cameras, str | Camera) else list(cameras or ())
        names = [camera for camera in chosen if isinstance(camera, str)]
        rig = [camera for camera in chosen if isinstance(camera, Camera)]
        if rig and (scene is not None or len({camera.name for camera in rig}) < len(chosen)):
            raise InputError("Give either a scene, or calibrated cameras that each have a name of their own.")
        if threshold is not None and not 0 <= threshold < 1:
            raise InputError(f"The threshold is {threshold}. Make it from 0 to below 1.")
        self.scene = read_scene(scene, names, lenient=True) if isinstance(scene, str | Path) else scene
        self._absences = self.scene.footage.absences if self.scene else Absences()
        if self.scene:
            rig, ground = list(self.scene.cameras), ground or self.scene.ground
            if names and {each.name for each in rig} - {normalize("NFC", name) for name in names}:
                raise InputError("The scene is open with other cameras. Give read_scene(path, names).")
        self.rate = RATE if model == DETECTOR else None
        if model == DETECTOR:
            if not (rig and ground):
                raise InputError("The detector needs a scene, or calibrated cameras and a ground.")
            found = load_detector(detector or DEFAULT_DETECTOR, device)
            locator: Locator = BoxLocator(rig, ground, found, threshold or 0.0)
        elif detector is None:
            locator = self._trained(model, rig, names, ground, threshold, device)
        else:
            raise InputError(f"{model} is a trained model, which uses no detector. Give 'detector' instead.")
        self.locator = MonitoredLocator(locator, self.scene.footage if self.scene else None)
        self.cameras, self.ground = self.locator.cameras, self.locator.ground

    def __call__(self, pictures: Pictures) -> Result:
        """The people in one instant: an RGB array or a file for each camera's name, or a lone camera's."""
        (instant,) = given_instants([(0.0, pictures)], [each.name for each in self.cameras], self._absences)
        return Result(self.locator(instant), instant.images)

    def stream(
        self,
        frames: Container[int] | None = None,
        rate: float | None = None,
        *,
        after: int = -1,
        unseen: bool = False,
        tracker: Tracker | None = None,
    ) -> Iterator[Result]:
        """The tracked people of the scene's frames, or of those chosen, about `rate` times a second.

        Args:
            after: Leaves out the frames up to this one.
            unseen: Also gives a result, whose `seen` is False, where no camera could see.
            tracker: In place of a new one.
        """
        if self.scene is None:
            raise InputError("There is no scene to stream. Give one, as in BEVInferencer(model, scene).")
        rate = self.rate if rate is None else rate
        instants = self.scene.footage.instants(frames, rate, after=after, unseen=True)
        results = follow(instants, self.locator, tracker or self.new_tracker())
        return results if unseen else only_seen(results)

    def track(self, instants: Iterable[tuple[float, Pictures]]) -> Iterator[Result]:
        """The tracked people of each (seconds, pictures), with the pictures as for a call."""
        given = given_instants(instants, [each.name for each in self.cameras], self._absences)
        return follow(given, self.locator, self.new_tracker())

    def new_tracker(self) -> PointTracker:
        """With the scene's settings."""
        return PointTracker(**self.scene.tracker if self.scene else {})

    def _trained(
        self,
        path: str | Path,
        rig: Sequence[Camera],
        names: Sequence[str],
        ground: Ground | None,
        threshold: float | None,
        device: str | None,
    ) -> Locator:
        from .locating.trained.loading import load_model  # torch is slow to import
        from .locating.trained.locator import TrainedLocator

        self.model = load_model(path, device, calibrated=bool(rig))
        if threshold is not None:
            self.model.threshold = threshold
        if not rig:
            require_cameras(names, [camera.name for camera in self.model.cameras], path)
            rig = [camera for camera in self.model.cameras if not names or camera.name in names]
        locator = TrainedLocator(self.model, rig, ground)
        for camera in locator.arranged if self.scene and not names else ():
            if camera not in locator.cameras:
                self._absences.report(camera.name, "has no picture.")
        return locator
