"""The backbones that MMDetection lacks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from mmcv.cnn import VGG
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..registry import MODELS

from mmdet.models.backbones import ResNet  # isort: skip


@MODELS.register_module()
class DilatedResNet(ResNet):
    """ResNet-18 or -34 at stride 8, dilated as the code of MVDet's family does it.

    Their dilation starts one block later than MMDetection's: `block_dilations` gives it for the first
    convolution of each block of stages 3 and 4.
    """

    recompute_stem = True

    def __init__(self, depth: int = 18, block_dilations: Sequence[int] = (1, 2, 2, 4), **kwargs: Any) -> None:
        super().__init__(depth, strides=(1, 2, 1, 1), out_indices=(3,), **kwargs)
        for block, dilation in zip([*self.layer3, *self.layer4], block_dilations, strict=True):
            block.conv1.dilation = block.conv1.padding = (dilation, dilation)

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
