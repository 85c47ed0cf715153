"""The detector inside a runner: describing it for `model.pth`, and testing it as `predict` runs it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import torch
from mmengine.hooks import EMAHook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner, TestLoop, autocast
from mmengine.structures import InstanceData

from ..evaluation.samples import NO_CAMERA
from ..geometry import Camera
from ..models.freezing import freezing
from ..registry import LOOPS
from ..structures import BEVDataSample
from .checkpoint import FORMAT_VERSION, describe_site
from .dataset_wrappers import unwrapped


def detector_of(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def describe_model(runner: Runner) -> dict[str, Any]:
    """The content of `model.pth`. Of joined datasets, the first gives the site and the input size."""
    detector, datasets = detector_of(runner), unwrapped(runner.train_dataloader.dataset)
    cameras, ground = cameras_of(datasets[0]), datasets[0].get_data_info(0)["ground"]
    metainfo = datasets[0].metainfo
    return {
        "format_version": FORMAT_VERSION,
        "state_dict": detector.state_dict(),
        "model": runner.cfg.model,
        "score_threshold": None if detector.needs_threshold else detector.score_threshold,
        **describe_site(metainfo["input_size"], cameras, ground, metainfo.get("antialias", False)),
        "fixed_cameras": all(_has_fixed_cameras(dataset, cameras) for dataset in datasets),
    }


def cameras_of(dataset: Any) -> Sequence[Camera]:
    """The scene's, or the first frame's."""
    return dataset.metainfo.get("cameras") or [view.camera for view in dataset.get_data_info(0)["views"]]


def _has_fixed_cameras(dataset: Any, cameras: Sequence[Camera]) -> bool:
    """Whether those are true cameras, and the ones of other frames too."""
    others = (dataset.get_data_info(index)["views"] for index in (0, len(dataset) // 2, len(dataset) - 1))
    return dataset.metainfo.get("camera_source") not in NO_CAMERA and all(
        view.camera in cameras for views in others for view in views
    )


@contextmanager
def averaged_weights(runner: Runner) -> Iterator[None]:
    """Puts an `EMAHook`'s weights, which are the ones to keep, into the model for a while."""
    with ExitStack() as stack:
        for hook in runner.hooks:
            if isinstance(hook, EMAHook):
                hook.before_val_epoch(runner)
                stack.callback(hook.after_val_epoch, runner)
        yield


@LOOPS.register_module()
class PredictionLoop(TestLoop):
    """Runs a frozen copy of the detector, and reports only the people on the ground area."""

    def run(self) -> dict[str, Any]:
        self._frozen: Any = None
        return super().run()

    @torch.no_grad()
    def run_iter(self, idx: int, data_batch: Any) -> None:
        self.runner.call_hook("before_test_iter", batch_idx=idx, data_batch=data_batch)
        with autocast(enabled=self.fp16):
            if self._frozen is None:  # not sooner: hooks first set the threshold and the averaged weights
                self._frozen = deepcopy(detector_of(self.runner))
                with freezing(self._frozen):
                    self._frozen(*self._frozen.data_preprocessor(data_batch).values(), mode="tensor")
            outputs = self._frozen.test_step(data_batch)
        confine(outputs, self.evaluator.dataset_meta)
        self.evaluator.process(data_samples=outputs, data_batch=data_batch)
        self.runner.call_hook("after_test_iter", batch_idx=idx, data_batch=data_batch, outputs=outputs)


def confine(samples: Sequence[BEVDataSample], metainfo: dict[str, Any]) -> None:
    """Points placed by a predicted or stand-in camera all stay, since they are also scored in other ways."""
    for sample in samples:
        if "pred_camera" not in sample and metainfo.get("camera_source") != "stand_in":
            found = sample.pred_instances
            found.positions, kept = sample.ground.confine(found.positions)
            sample.pred_instances = InstanceData(**{name: values[kept] for name, values in found.items()})
