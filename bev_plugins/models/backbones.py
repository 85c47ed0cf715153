"""The backbones that MMDetection lacks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from mmcv.cnn import VGG
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..errors import InputError, did_you_mean, require_extra
from ..registry import MODELS
from .weights import read_weights_file

from mmdet.models.backbones import ResNet  # isort: skip


@MODELS.register_module()
class DilatedResNet(ResNet):
    """A ResNet at stride 8, dilated as the code of MVDet's family does it.

    Their dilation starts one block later than MMDetection's, and is in each block's first 3 x 3 convolution.
    `block_dilations` gives another, for each block of stages 3 and 4.
    """

    recompute_stem = True

    def __init__(self, depth: int = 18, block_dilations: Sequence[int] | None = None, **kwargs: Any) -> None:
        super().__init__(depth, strides=(1, 2, 1, 1), out_indices=(3,), **kwargs)
        blocks = [*self.layer3, *self.layer4]
        if block_dilations is None:
            block_dilations = [1] + [2] * len(self.layer3) + [4] * (len(self.layer4) - 1)
        if len(block_dilations) != len(blocks):
            raise InputError(
                f"At depth {depth}, block_dilations needs {len(blocks)} numbers. Or leave it out."
            )
        for block, dilation in zip(blocks, block_dilations, strict=True):
            conv = block.conv1 if block.conv1.kernel_size == (3, 3) else block.conv2
            conv.dilation = conv.padding = (dilation, dilation)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        """The stem's maps are the largest and the cheapest, so training on a CPU computes them twice."""
        if self.deep_stem or not (self.recompute_stem and self.training and images.is_cpu):
            return super().forward(images)
        contexts = nullcontext(), _keeping_statistics(self.norm1)  # so that the images count once
        maps = checkpoint(self._stem, images, use_reentrant=False, context_fn=lambda: contexts)
        return (self.layer4(self.layer3(self.layer2(self.layer1(maps)))),)

    def _stem(self, images: Tensor) -> Tensor:
        return self.maxpool(self.relu(self.norm1(self.conv1(images))))


@contextmanager
def _keeping_statistics(norm: nn.Module) -> Iterator[None]:
    before = [buffer.clone() for buffer in norm.buffers()]
    try:
        yield
    finally:
        for buffer, value in zip(norm.buffers(), before, strict=True):
            buffer.copy_(value)


@MODELS.register_module()
class VGGFeatures(BaseModule):
    """VGG's convolutions and last pooling, as in BEV-Net's pose network: 512 channels at stride 32."""

    def __init__(self, depth: int = 16, with_bn: bool = False, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        self.features = VGG(depth, with_bn).features

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.features(images),)


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """The stages of one of timm's architectures. `options` go to `timm.create_model`.

    Args:
        pretrained: True for timm's default weights, another of its tags such as "a1_in1k", or a weights file.
            Only training fetches them.
    """

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int] = (-1,),
        pretrained: bool | str = False,
        options: dict[str, Any] | None = None,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg)
        timm = require_extra("timm", "timm")
        if model_name not in (known := timm.list_models()):  # any other kind of name makes timm read files
            hint = " Give the tag after the dot as `pretrained`." * ("." in model_name)
            raise InputError(
                f"timm has no architecture '{model_name}'.{hint or did_you_mean(model_name, known)}"
            )
        self.model_name, self.pretrained = model_name, pretrained
        self.options = {**(options or {}), "features_only": True, "out_indices": tuple(out_indices)}
        self.stages = timm.create_model(model_name, pretrained=False, checkpoint_path=None, **self.options)
        self.feat_dim = self.stages.feature_info.channels()[-1]

    def init_weights(self) -> None:
        """timm loads a second copy, since only it knows how a classifier's weights map to the stages."""
        if self.pretrained and not self.is_init:
            name, options = self.model_name, dict(self.options)
            if suffix := Path(str(self.pretrained)).suffix:
                weights = read_weights_file(Path(str(self.pretrained)).expanduser())
                options["pretrained_cfg_overlay"] = {"state_dict": weights.get("state_dict", weights)}
            elif self.pretrained is not True:
                name += f".{self.pretrained}"
            try:
                loaded = require_extra("timm", "timm").create_model(name, pretrained=True, **options)
            except Exception as error:  # the download client's errors share no base class
                raise InputError(
                    f"Cannot load {self.pretrained if suffix else 'the weights'} for {name} "
                    f"({type(error).__name__}). Set the backbone's `pretrained` to its model.safetensors."
                ) from None
            self.stages.load_state_dict(loaded.state_dict())
        super().init_weights()

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        channels_last = getattr(self.stages, "output_fmt", None) == "NHWC"
        return tuple(maps.permute(0, 3, 1, 2) if channels_last else maps for maps in self.stages(images))
