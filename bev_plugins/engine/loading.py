"""A model that is ready to predict, from its file alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..datasets.transforms import PackViews, ResampleViews
from ..errors import InputError, did_you_mean
from ..geometry import Camera, Ground
from ..models import QueryBEVDetector
from ..models.weights import load_strictly
from ..structures import BEVDataSample, View
from .checkpoint import read_checkpoint
from .stored_parts import build_stored

OUT_OF_SIGHT = np.array([[1, 0, 1e7], [0, 1, 0], [0, 0, 1]])
NO_PICTURE = np.zeros((1, 1, 3), np.uint8)


@dataclass
class LoadedModel:
    """A detector, and the `input_size` (H, W), cameras and ground that it was made with."""

    path: Path
    detector: Any
    input_size: tuple[int, int]
    cameras: tuple[Camera, ...]
    ground: Ground

    @property
    def single_camera(self) -> bool:
        return isinstance(self.detector, QueryBEVDetector)

    @property
    def fixed_order(self) -> bool:
        """Whether each camera has weights of its own."""
        return not self.single_camera and hasattr(self.detector.encoder, "num_views")

    @property
    def threshold(self) -> float:
        return self.detector.score_threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 <= value < 1:
            raise InputError(f"The threshold is {value}. Make it from 0 to below 1.")
        self.detector.fixed_threshold = float(value)

    def arrange(self, cameras: Sequence[Camera]) -> tuple[Camera, ...]:
        """The cameras in the model's order, which does not depend on theirs. It may add absent ones."""
        given = {camera.name: camera for camera in sorted(cameras, key=lambda camera: camera.name)}
        if self.single_camera and len(given) > 1:
            raise InputError(f"{self.path} takes one camera, not {len(given)}. Choose one by its name.")
        if not self.fixed_order:
            return tuple(given.values())
        known = {camera.name: camera for camera in self.cameras}
        if strangers := [name for name in given if name not in known]:
            hint = did_you_mean(strangers[0], known) or " Rename it, or use a _fast model, which takes any."
            raise InputError(
                f"{self.path} has weights for the cameras {', '.join(known)}, not '{strangers[0]}'.{hint}"
            )
        return tuple((known | given).values())

    def prepare(
        self,
        images: Sequence[np.ndarray | None],
        cameras: Sequence[Camera],
        ground: Ground,
        frame: int = 0,
        time: float = 0.0,
    ) -> dict[str, Any]:
        """A batch from (H, W, 3) uint8 RGB images of arranged cameras. None stands for a lost picture."""
        shown = [
            (View.of(camera), image)
            if image is not None
            else (View.of(camera).moved(OUT_OF_SIGHT), NO_PICTURE)
            for camera, image in zip(cameras, images, strict=True)
            if image is not None or self.fixed_order
        ]
        views, pictures = zip(*shown, strict=True)
        record = {"views": views, "images": pictures, "input_size": self.input_size, "ground": ground}
        record |= {"sequence": views[0].camera.name, "frame": frame, "time": time, "image_paths": ()}
        return {key: [value] for key, value in PackViews()(ResampleViews()(record)).items()}

    def predict(self, batch: dict[str, Any]) -> BEVDataSample:
        with torch.inference_mode():
            return self.detector.test_step(batch)[0]


def load_model(path: Path | str, device: str | None = None) -> LoadedModel:
    """Opens a `model.pth`, on `device` or else on a GPU if there is one. The file runs no code."""
    path = Path(path)
    stored = read_checkpoint(path)
    detector = build_stored(stored["model"], path)
    load_strictly(detector, stored["state_dict"], path)
    if detector.needs_threshold:
        raise InputError(f"{path} is from an unfinished run, and has no threshold. Resume it, for model.pth.")
    detector.predicts_camera = False  # a calibration always wins
    detector.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
    cameras = tuple(map(Camera.from_dict, stored["cameras"]))
    ground = Ground(tuple(stored["ground"]["x"]), tuple(stored["ground"]["y"]))
    return LoadedModel(path, detector, tuple(stored["input_size"]), cameras, ground)
