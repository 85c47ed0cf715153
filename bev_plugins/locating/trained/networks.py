"""A detector's network on one frame: from (V, H, W, 3) uint8 images and a rig, to its outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...models.detectors.base import Rig

Runnable = Callable[[Tensor, Rig], Sequence[Tensor]]
CACHED_PIXELS = 600_000  # as much input as keeps a backbone's maps in a processor's cache


class Network(nn.Module):
    """With `in_turns`, the backbone takes a few views at a time."""

    def __init__(self, detector: Any, in_turns: bool = False) -> None:
        super().__init__()
        self.detector, self.in_turns = detector, in_turns

    def forward(self, images: Tensor, rig: Rig) -> Sequence[Tensor]:
        return self.detector.read(self.features(images), rig)

    def features(self, images: Tensor) -> Tensor:
        preprocessor = self.detector.data_preprocessor
        count = max(1, CACHED_PIXELS // images.shape[1:3].numel()) if self.in_turns else len(images)
        images = images.to(preprocessor.device).permute(0, 3, 1, 2)
        turns = [self.detector.extract_feat(preprocessor.normalise(turn)) for turn in images.split(count)]
        return torch.cat(turns) if turns[1:] else turns[0]
