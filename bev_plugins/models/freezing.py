"""Making a trained network cheaper to run, for good."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from .stacked_homography import FixedSampler

# In other people's blocks, a convolution's output may also go elsewhere than to its norm.
KNOWN_BLOCKS = ("mmcv.cnn.", "mmdet.models.backbones.", "torch.nn.", "bev_plugins.")


@contextmanager
def freezing(model: Any) -> Iterator[None]:
    """Watches the prediction that the block makes, and then rewrites the layers that took part in it.

    A BatchNorm that read a convolution is folded into it, and weights are stored in the precision that
    autocast ran them in. On a CPU, a detector's view transformer gets a `FixedSampler`.
    """
    precisions: dict[nn.Module, set[torch.dtype]] = {}
    readers: dict[nn.Module, set[nn.Module]] = {}
    latest: list[Any] = [None, None, None]

    def note_output(layer: nn.Module, inputs: Any, output: Tensor) -> None:
        precisions.setdefault(layer, set()).add(output.dtype)
        latest[:] = layer, output, output._version

    def note_reader(norm: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        layer, output, version = latest
        if inputs[0] is output and output._version == version and type(layer) is nn.Conv2d:
            readers.setdefault(layer, set()).add(norm)

    with ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                hooks.enter_context(layer.register_forward_hook(note_output))
            elif type(layer) is nn.BatchNorm2d and layer.track_running_stats:
                hooks.enter_context(layer.register_forward_pre_hook(note_reader))
        yield

    names = {layer: name for name, layer in model.named_modules()}
    for conv, (norm, *others) in readers.items():
        block = model.get_submodule(names[norm].rpartition(".")[0])
        if not others and type(block).forward.__module__.startswith(KNOWN_BLOCKS):
            _fold(conv, norm)
            model.set_submodule(names[norm], nn.Identity())
    for layer, (precision, *more) in precisions.items():
        if not more:
            layer.to(precision)
    if hasattr(model, "view_transformer") and model.data_preprocessor.device.type == "cpu":
        model.view_transformer.sample = FixedSampler()
    model.requires_grad_(False)


def _fold(conv: Any, norm: Any) -> None:
    conv.weight, conv.bias = fuse_conv_bn_weights(
        conv.weight, conv.bias, norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
    )
