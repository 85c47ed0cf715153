"""The one-cycle schedule."""

import math
from typing import Any

from mmengine.optim import _ParamScheduler

from ..errors import InputError
from ..registry import PARAM_SCHEDULERS


@PARAM_SCHEDULERS.register_module()
class OneCycle(_ParamScheduler):
    """PyTorch's cosine one-cycle policy, for the learning rate and, the opposite way, the momentum.

    The peak is the optimiser's `lr`, so it follows `--auto-scale-lr`. The length is the run's, and only
    the step is saved, so it follows `max_epochs`, also on a resume.

    Args:
        rise: The share of the steps before the peak.
        start, finish: The first and the last rate, as shares of the peak.
        momentum: At either end, and at the peak. For Adam it is beta1.
        by_epoch: Must be given as False, which makes the runner pass `end` in steps.
    """

    def __init__(
        self,
        optimizer: Any,
        end: int,
        by_epoch: bool = True,
        rise: float = 0.3,
        start: float = 1 / 25,
        finish: float = 1 / 250_000,
        momentum: tuple[float, float] = (0.95, 0.85),
    ) -> None:
        if by_epoch:
            raise InputError("OneCycle steps every iteration. Set param_scheduler.by_epoch to False.")
        self.rise, self.start, self.finish, self.momentum = rise, start, finish, momentum
        super().__init__(optimizer, "lr", end=end, by_epoch=False)

    def state_dict(self) -> dict[str, Any]:
        return {"step": self._global_step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.last_step = self._global_step = state_dict["step"]
        for group, rate in zip(self.optimizer.param_groups, self._get_value(), strict=True):
            group["lr"] = rate

    def _get_value(self) -> list[float]:
        top = max(self.rise * self.end - 1, 0)
        if self.last_step < top:
            floor, distance = self.start, 1 - self.last_step / top
        else:
            floor, distance = self.finish, min((self.last_step - top) / max(self.end - 1 - top, 1), 1)
        height = (1 + math.cos(math.pi * distance)) / 2
        momentum = self.momentum[0] + (self.momentum[1] - self.momentum[0]) * height
        for group in self.optimizer.param_groups:
            group.update(
                {"betas": (momentum, group["betas"][1])} if "betas" in group else {"momentum": momentum}
            )
        return [peak * (floor + (1 - floor) * height) for peak in self.base_values]
