"""What every detector of ground positions shares."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor, BaseModule, initialize
from torch import Tensor

from ...errors import InputError
from ...registry import MODELS
from ...structures import BEVDataSample
from ..necks import merge
from ..precision import PRECISIONS, network_precision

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
    neck: Any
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

    def build_trunk(self, backbone: Part, neck: Part | list[Part] | None) -> None:
        """Sets `backbone`, `neck` and `feature_channels`, the width of what `extract_feat` gives."""
        self.backbone = MODELS.build(backbone)
        self.neck = MODELS.build(neck) if neck else None
        necks: Any = neck if isinstance(neck, list | tuple) else [neck or {}]
        self._neck_inputs = necks[0].get("in_channels")
        if neck and not hasattr(self.neck, "out_channels"):
            self.neck.out_channels = necks[-1].get("out_channels") or self.neck[-1].out_channels
        self.feature_channels = self.neck.out_channels if neck else last_channels(self.backbone)

    def extract_feat(self, inputs: Tensor) -> Tensor:
        """(views, C, h, w) image features. The levels of a pyramid, such as FPN's, are merged into one."""
        with network_precision(self.precision, inputs.device):
            stages = self.backbone(inputs)
            try:
                features = self.neck(stages) if self.neck else stages[-1]
            except AssertionError, IndexError, RuntimeError, ValueError:
                given = [stage.shape[1] for stage in stages]
                if self._neck_inputs in (None, given, tuple(given), given[-1]):
                    raise
                raise InputError(
                    f"The backbone gives {given} channels, but the neck's in_channels are "
                    f"{self._neck_inputs}. Change those, or the backbone's out_indices."
                ) from None
            features = features if isinstance(features, Tensor) else merge(features)
        if features.shape[1] != self.feature_channels:
            raise InputError(
                f"The image features have {features.shape[1]} channels, where the model expects "
                f"{self.feature_channels}. Change the neck's channels, or the backbone's out_indices."
            )
        return features

    def init_weights(self) -> None:
        """Also of the parts inside a plain `nn.Module`, which MMEngine does not look into."""
        for part in self.modules():
            if _reads_its_own_file(part) and not part.is_init:
                initialize(part, part.init_cfg)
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


def _reads_its_own_file(part: Any) -> bool:
    """Whether it overrides `init_weights`, as Swin does, and so would bypass its `PretrainedBackbone`."""
    init_cfg = getattr(part, "init_cfg", None)
    is_strict = isinstance(init_cfg, dict) and init_cfg.get("type") == "PretrainedBackbone"
    return is_strict and type(part).init_weights not in (BaseModule.init_weights, BEVDetector.init_weights)


def last_channels(backbone: Any) -> int:
    """Of its last stage. Few backbones state them, so the others are tried on a small image."""
    if hasattr(backbone, "feat_dim"):
        return int(backbone.feat_dim)
    with torch.no_grad():
        return int(deepcopy(backbone)(torch.zeros(2, 3, 64, 64))[-1].shape[1])


def build_after(previous: Any, part: Part, **known: int) -> Any:
    """Builds `part` with the `out_channels` of the previous one as its `in_channels`."""
    if part.get("in_channels", previous.out_channels) != previous.out_channels:
        raise InputError(
            f"{part['type']} has in_channels={part['in_channels']}, but {type(previous).__name__} gives "
            f"{previous.out_channels}. Leave the option out."
        )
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
