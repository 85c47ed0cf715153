"""Testing a model the way that `predict` runs it, so that both give the same positions."""

from copy import deepcopy
from typing import Any

import torch
from mmengine.runner import TestLoop, autocast
from mmengine.structures import InstanceData

from ..models.freezing import freezing
from ..registry import LOOPS
from ..structures import BEVDataSample
from .running_model import detector_of


@LOOPS.register_module()
class PredictionLoop(TestLoop):
    """Runs a frozen copy of the detector, and reports only the people on the ground area.

    Points placed by a predicted or stand-in camera all stay, since they are also scored in other ways.
    """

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
        for sample in outputs:
            if "pred_camera" not in sample and self.evaluator.dataset_meta.get("camera_source") != "stand_in":
                _confine(sample)
        self.evaluator.process(data_samples=outputs, data_batch=data_batch)
        self.runner.call_hook("after_test_iter", batch_idx=idx, data_batch=data_batch, outputs=outputs)


def _confine(sample: BEVDataSample) -> None:
    found = sample.pred_instances
    found.positions, kept = sample.ground.confine(found.positions)
    sample.pred_instances = InstanceData(**{name: values[kept] for name, values in found.items()})
