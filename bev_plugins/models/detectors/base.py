"""What every detector of ground positions shares."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor, BaseModule
from torch import Tensor

from ...errors import InputError
from ...registry import MODELS
from ...structures import BEVDataSample
from ..precision import PRECISIONS

from mmdet.models.detectors import BaseDetector  # isort: skip

UNCHOSEN_THRESHOLD = 0.5
USUAL_SIZES = {"cell": 0.1, "num_queries": 64}  # for "auto", where no scene has set them

Rig = dict[str, Tensor]  # all that a network needs to know of the cameras and the ground
Part = dict[str, Any]
IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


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

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = "tensor") -> Any:
        """Samples that cannot share a batch run in turn. Their losses are averaged, and tensors listed."""
        if len(data_samples or ()) < 2 or self.can_batch(data_samples):
            return super().forward(inputs, data_samples, mode)
        stacks = inputs.split([len(sample.views) for sample in data_samples])
        results = [self(views, [sample], mode) for views, sample in zip(stacks, data_samples, strict=True)]
        if mode == "loss":
            return {name: sum(each[name] for each in results) / len(results) for name in results[0]}
        return [output for each in results for output in each]

    def can_batch(self, samples: Sequence[BEVDataSample]) -> bool:
        return True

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


def build_after(previous: Any, part: Part, **known: int) -> Any:
    """Builds `part` with the `out_channels` of the previous one as its `in_channels`."""
    usual = {name: size for name, size in USUAL_SIZES.items() if part.get(name) == "auto"}
    return MODELS.build({**part, **usual}, default_args={"in_channels": previous.out_channels, **known})


@MODELS.register_module()
class ViewPreprocessor(BaseDataPreprocessor):
    """Moves uint8 images to the device and normalises them there. The samples stay on the host.

    The views of all samples are folded into one channels-last (views, 3, H, W) tensor, so samples may
    have different numbers of cameras. `mean` and `std` are RGB, from 0 to 255.
    """

    gain: Tensor
    bias: Tensor

    def __init__(
        self,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> None:
        super().__init__()
        gain = 1 / torch.tensor(std)
        self.register_buffer("gain", gain, persistent=False)
        self.register_buffer("bias", -torch.tensor(mean) * gain, persistent=False)

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        stacks = [views.to(self.device, non_blocking=True) for views in data["inputs"]]
        if len({views.shape[1:] for views in stacks}) > 1:
            raise InputError("A batch has images of several sizes. Give every dataset the same input_size.")
        return {"inputs": self.normalise(torch.cat(stacks)), "data_samples": data["data_samples"]}

    def normalise(self, images: Tensor) -> Tensor:
        """Float32, from (views, 3, H, W) uint8."""
        # Whole rows at a time: broadcasting over three channels would defeat vectorisation.
        rows, width = images.permute(0, 2, 3, 1).flatten(2).float(), images.shape[-1]
        rows = torch.addcmul(self.bias.repeat(width), rows, self.gain.repeat(width))
        return rows.unflatten(2, (width, 3)).permute(0, 3, 1, 2)
