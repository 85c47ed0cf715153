"""A model that is ready to predict, from its file alone."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from ...engine.checkpoint import read_checkpoint
from ...engine.scenery import Scenery
from ...errors import InputError
from ...geometry import Camera, Ground
from ...limits import LONGEST_IMAGE_SIDE, MOST_CAMERAS
from ...models.precision import default_device
from ...models.weights import load_strictly
from .exported import ExportedPredictor, OnnxNetwork
from .predictor import Predictor
from .stored_parts import build_stored


@torch.inference_mode(False)
def load_model(path: Path | str, device: str | None = None, calibrated: bool = True) -> Predictor:
    """Opens a `model.pth` or an exported `.onnx`. The file runs no code.

    Args:
        device: By default a GPU if there is one. ONNX runs on the CPU.
        calibrated: False if no calibration will come. The model then predicts its camera, or uses its own.
    """
    path = Path(path)
    if path.suffix.lower() == ".onnx":
        if device not in (None, "cpu"):
            raise InputError(f"{path} runs on the CPU. For '{device}', give the model.pth.")
        return _load_exported(path)
    predictor = read_model(path, device)
    predictor.detector.predicts_camera &= not calibrated
    if not (calibrated or predictor.detector.predicts_camera):
        predictor.require_own_cameras()
    predictor.freeze()
    return predictor


def read_model(path: Path, device: str | None = None, stored: dict[str, Any] | None = None) -> Predictor:
    """A `model.pth` with its layers as they were trained. `stored` is its content, if already read."""
    stored = stored or read_checkpoint(path)
    detector = build_stored(stored["model"], path)
    load_strictly(detector, stored["state_dict"], path)
    if detector.needs_threshold:
        raise InputError(f"{path} is from an unfinished run, and has no threshold. Resume it, for model.pth.")
    detector = on_device(detector, device).eval()
    return Predictor(
        str(path),
        detector,
        stored["model"],
        *_site(stored, path),
        stored.get("fixed_cameras", True),
        antialias=bool(stored.get("antialias")),
        scenery=Scenery.from_stored(stored, path),
    )


def on_device(detector: Any, device: str | None) -> Any:
    try:
        return detector.to(device or default_device())
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"Cannot use the device '{device}' ({error}). Try cpu.") from None


def _load_exported(path: Path) -> Predictor:
    network = OnnxNetwork(path)
    stored = network.description
    site = _site(stored, path)
    detector = build_stored(stored["model"], path)  # for its geometry and decoding, not its weights
    detector.predicts_camera = False
    predictor = ExportedPredictor(
        str(path), detector, stored["model"], *site, antialias=bool(stored.get("antialias"))
    )
    predictor.network, predictor.feature_size = network, tuple(stored["feature_size"])
    predictor.threshold, predictor.scenery = stored["score_threshold"], Scenery.from_stored(stored, path)
    return predictor


def _site(stored: Mapping[str, Any], path: Path) -> tuple[tuple[int, int], tuple[Camera, ...], Ground]:
    with suppress(LookupError, TypeError, ValueError):
        height, width = stored["input_size"]
        cameras, ground = tuple(map(Camera.from_dict, stored["cameras"])), Ground(**stored["ground"])
        sides_fit = all(type(side) is int and 0 < side <= LONGEST_IMAGE_SIDE for side in (height, width))
        if sides_fit and 0 < len(cameras) <= MOST_CAMERAS and (ground.low < ground.high).all():
            return (height, width), cameras, ground
    raise InputError(f"{path} does not describe its cameras. Copy it again.")
