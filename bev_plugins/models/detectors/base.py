"""What every detector of ground positions shares."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor

from ...errors import InputError
from ...registry import MODELS
from ..precision import PRECISIONS

from mmdet.models.detectors import BaseDetector  # isort: skip

UNCHOSEN_THRESHOLD = 0.5

Rig = dict[str, Tensor]  # all that a network needs to know of the cameras and the ground


class BEVDetector(BaseDetector):
    """A detector with a score threshold and a precision of its own.

    With given cameras, prediction is `extract_feat` and `read`, which are pure tensor code and can be
    exported, between `rig` and `decode`, which run on the host.

    Args:
        score_threshold: A number, or "auto" for the one that `ScoreThresholdHook` chooses after training,
            which travels with the weights.
        precision: "auto" is bfloat16 where the hardware has it and float32 elsewhere; or name either.
    """

    chosen_threshold: Tensor
    predicts_camera = False

    def __init__(
        self, data_preprocessor: dict[str, Any], score_threshold: float | str, precision: str, init_cfg: Any
    ) -> None:
        if precision not in PRECISIONS:
            raise InputError(f"model.precision is '{precision}'. Make it one of {', '.join(PRECISIONS)}.")
        if score_threshold != "auto" and (isinstance(score_threshold, str) or not 0 <= score_threshold < 1):
            raise InputError(
                f"model.score_threshold is {score_threshold}. Make it 'auto', or from 0 to below 1."
            )
        super().__init__(MODELS.build(data_preprocessor), init_cfg)
        self.precision = precision
        self.fixed_threshold = None if score_threshold == "auto" else float(score_threshold)
        self.register_buffer("chosen_threshold", torch.tensor(math.nan))

    def init_weights(self) -> None:
        """Also of the parts inside a plain `nn.Module`, which MMEngine does not look into."""
        super().init_weights()
        for part in self.modules():
            if isinstance(part, BaseModule) and part.init_cfg and not part.is_init:
                part.init_weights()

    @contextmanager
    def candidates_above(self, threshold: float) -> Iterator[None]:
        """For choosing a threshold: predicts with this one, and with the samples' own cameras."""
        before = self.fixed_threshold, self.predicts_camera
        self.fixed_threshold, self.predicts_camera = threshold, False
        try:
            yield
        finally:
            self.fixed_threshold, self.predicts_camera = before

    @property
    def needs_threshold(self) -> bool:
        return self.fixed_threshold is None and bool(self.chosen_threshold.isnan())

    @property
    def score_threshold(self) -> float:
        if self.fixed_threshold is not None:
            return self.fixed_threshold
        return round(float(self.chosen_threshold.nan_to_num(UNCHOSEN_THRESHOLD)), 6)


def require_finite(*outputs: Any) -> None:
    """Of arrays or tensors. A NaN score passes no threshold, so it would look like an empty frame."""
    if not all((abs(output) < math.inf).all() for output in outputs):
        raise InputError("The model's output is not finite: its training diverged. Train at a lower rate.")
