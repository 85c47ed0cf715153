"""The detector inside a runner."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

from mmengine.hooks import EMAHook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from ..evaluation.samples import NO_CAMERA
from ..geometry import Camera
from .checkpoint import FORMAT_VERSION


def detector_of(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def describe_model(runner: Runner) -> dict[str, Any]:
    """The content of `model.pth`."""
    detector, dataset = detector_of(runner), runner.train_dataloader.dataset
    record = dataset.get_data_info(0)
    cameras = dataset.metainfo.get("cameras") or [view.camera for view in record["views"]]
    return {
        "format_version": FORMAT_VERSION,
        "state_dict": detector.state_dict(),
        "model": runner.cfg.model,
        "score_threshold": None if detector.needs_threshold else detector.score_threshold,
        "input_size": dataset.metainfo["input_size"],
        "cameras": [camera.to_dict() for camera in cameras],
        "ground": asdict(record["ground"]),
        "fixed_cameras": _has_fixed_cameras(dataset, cameras),
    }


def _has_fixed_cameras(dataset: Any, cameras: Sequence[Camera]) -> bool:
    """Whether those are true cameras, and the ones of other frames too."""
    others = (dataset.get_data_info(index)["views"] for index in (len(dataset) // 2, len(dataset) - 1))
    return dataset.metainfo.get("camera_source") not in NO_CAMERA and all(
        view.camera in cameras for views in others for view in views
    )


@contextmanager
def averaged_weights(runner: Runner) -> Iterator[None]:
    """Puts an `EMAHook`'s weights, which are the ones to keep, into the model for a while."""
    swaps = [hook._swap_ema_parameters for hook in runner.hooks if isinstance(hook, EMAHook)]
    with ExitStack() as stack:
        for swap in swaps:
            swap()
            stack.callback(swap)
        yield
