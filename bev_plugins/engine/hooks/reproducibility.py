"""Training that repeats, and that stops when it has gone wrong."""

from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...errors import InputError
from ...registry import HOOKS


@HOOKS.register_module()
class SteadyTrainingHook(Hook):
    priority = "ABOVE_NORMAL"

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        """Dropout and the like depend on the step alone, so a resumed run draws what an unbroken one does."""
        seed = int(np.random.SeedSequence([runner.seed, runner.rank, runner.iter]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_available():
            torch.cuda.manual_seed(seed)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not outputs["loss"].isfinite():
            frames = ", ".join(str(sample.frame) for sample in data_batch["data_samples"])
            raise InputError(
                f"The loss is not finite in epoch {runner.epoch + 1}, step {batch_idx + 1} (frame {frames}). "
                "Lower optim_wrapper.optimizer.lr."
            )

    def after_train_epoch(self, runner: Runner) -> None:
        """Each process has gathered its own BatchNorm statistics. All go on with those that get saved."""
        for buffer in runner.model.buffers():
            broadcast(buffer)
