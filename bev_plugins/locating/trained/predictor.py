"""From decoded pictures to positions, for a model that will not train again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...datasets.transforms import PackViews, ResampleViews, decoded_record
from ...engine.scenery import Scenery
from ...errors import InputError, did_you_mean
from ...geometry import Camera, Ground, View
from ...models import DenseBEVDetector
from ...models.detectors.base import Rig
from ...models.freezing import freezing
from ...structures import BEVDataSample

OUT_OF_SIGHT = np.array([[1, 0, 1e7], [0, 1, 0], [0, 0, 1]])
NO_PICTURE = np.zeros((1, 1, 3), np.uint8)
CACHED_PIXELS = 600_000  # as much input as keeps a backbone's maps in a processor's cache


class Network(nn.Module):
    """From one frame's (V, H, W, 3) uint8 images and a rig, to a detector's outputs.

    With `in_turns`, the backbone takes a few views at a time.
    """

    def __init__(self, detector: Any, in_turns: bool = False) -> None:
        super().__init__()
        self.detector, self.in_turns = detector, in_turns

    def forward(self, images: Tensor, rig: Rig) -> Sequence[Tensor]:
        return self.detector.read(self.features(images), rig)

    def features(self, images: Tensor) -> Tensor:
        preprocessor = self.detector.data_preprocessor
        count = max(1, CACHED_PIXELS // images.shape[1:3].numel()) if self.in_turns else len(images)
        images = images.to(preprocessor.device).permute(0, 3, 1, 2)
        turns = [self.detector.extract_feat(preprocessor.normalise(turn)) for turn in images.split(count)]
        return torch.cat(turns) if turns[1:] else turns[0]


@dataclass(eq=False)
class Predictor:
    """A detector, with the `input_size` (H, W), cameras and ground that it was made with.

    Attributes:
        name: What messages call it.
        config: The detector's.
        fixed_cameras: False if training had many cameras or a moving one, of which `cameras` are a sample.
        network: Runs in place of the detector's own layers, on features of `feature_size` (h, w).
        antialias: As in the dataset that it was trained on.
        scenery: What that looked like.
    """

    name: str
    detector: Any
    config: dict[str, Any]
    input_size: tuple[int, int]
    cameras: tuple[Camera, ...]
    ground: Ground
    fixed_cameras: bool = True
    network: Callable[[Tensor, Rig], Sequence[Tensor]] | None = None
    feature_size: tuple[int, ...] = ()
    antialias: bool = False
    scenery: Scenery = field(default_factory=Scenery)

    def __post_init__(self) -> None:
        if not hasattr(self.detector, "read"):
            raise InputError(
                f"{self.name} is only a pose network, which finds nobody. Give a whole detector."
            )
        self.device = self.detector.data_preprocessor.device
        self._rig = lru_cache(maxsize=1)(self._rig_of)
        self._running = Lock()  # the networks keep buffers between frames

    @property
    def single_camera(self) -> bool:
        return not isinstance(self.detector, DenseBEVDetector)

    @property
    def fixed_order(self) -> bool:
        """Whether each camera has weights of its own."""
        return not self.single_camera and hasattr(self.detector.encoder, "num_views")

    @property
    def fewest_views(self) -> int:
        """The network takes this many at least. Views that see nothing make up the number."""
        return len(self.cameras) if self.fixed_order else 1

    @property
    def threshold(self) -> float:
        return self.detector.score_threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        self.detector.fixed_threshold = float(value)

    def require_own_cameras(self) -> None:
        """For use with no other calibration."""
        if not self.fixed_cameras:
            raise InputError(
                f"{self.name} was trained with no one fixed camera. Give a scene that calibrates yours."
            )

    def freeze(self) -> None:
        """Trades the means to train for speed."""
        on_cpu = self.device.type == "cpu"
        network, batch = Network(self.detector, in_turns=on_cpu), self.blank()
        with torch.no_grad(), freezing(self.detector):
            if self.detector.predicts_camera:
                self.detector(*self.detector.data_preprocessor(batch).values(), mode="tensor")
            features = network.features(images_of(batch)[:1])
            self.feature_size = tuple(features.shape[2:])
            self.detector.read(torch.cat([features] * len(batch["inputs"][0])), self.rig(batch))
        self.network = network

    def arrange(self, cameras: Sequence[Camera]) -> tuple[Camera, ...]:
        """The cameras in the model's order, which does not depend on theirs. It may add absent ones."""
        given = {camera.name: camera for camera in sorted(cameras, key=lambda camera: camera.name)}
        if self.single_camera and len(given) > 1:
            raise InputError(
                f"{self.name} takes one camera, but there are {len(given)}: {', '.join(given)}. "
                "Choose one with --camera NAME, or cameras=[NAME] in Python."
            )
        if not self.fixed_order:
            return tuple(given.values())
        known = {camera.name: camera for camera in self.cameras}
        if strangers := [name for name in given if name not in known]:
            hint = did_you_mean(strangers[0], known) or " Rename it, or use a _fast model, which takes any."
            raise InputError(
                f"{self.name} has weights for the cameras {', '.join(known)}, not '{strangers[0]}'.{hint}"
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
        blind = View.of(cameras[0]).moved(OUT_OF_SIGHT), NO_PICTURE
        shown = [
            blind if image is None else (View.of(camera), image)
            for camera, image in zip(cameras, images, strict=True)
            if image is not None or self.fixed_order
        ]
        views, pictures = zip(*shown, *[blind] * (self.fewest_views - len(shown)), strict=True)
        record = decoded_record(views, pictures, ground, self.input_size) | {"frame": frame, "time": time}
        record["antialias"] = self.antialias
        return {key: [value] for key, value in PackViews()(ResampleViews()(record)).items()}

    def blank(self) -> dict[str, Any]:
        """A batch with the model's own cameras, and nothing in the pictures."""
        return self.prepare([NO_PICTURE] * len(self.cameras), self.cameras, self.ground)

    def rig(self, batch: dict[str, Any]) -> Rig:
        """The same object for as long as the cameras and the ground stay the same."""
        return self._rig(batch["data_samples"][0].views, batch["data_samples"][0].ground)

    @torch.inference_mode()
    def predict(self, batch: dict[str, Any]) -> BEVDataSample:
        with self._running:
            if self.network is None or self.detector.predicts_camera:
                return self.detector.test_step(batch)[0]
            outputs = self.network(images_of(batch), self.rig(batch))
            return self.detector.decode(outputs, batch["data_samples"])[0]

    def _rig_of(self, views: tuple[View, ...], ground: Ground) -> Rig:
        sample = BEVDataSample(metainfo={"views": views, "ground": ground})
        return self.detector.rig([sample], self.feature_size, self.device)


def images_of(batch: dict[str, Any]) -> Tensor:
    """(V, H, W, 3) uint8 RGB."""
    return batch["inputs"][0].permute(0, 2, 3, 1)
