"""Ways to run a detector's network on one frame: from (V, H, W, 3) uint8 images and a rig, to its outputs."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

import torch
from torch import Tensor, nn

from ..models.detectors.base import Rig

Runnable = Callable[[Tensor, Rig], Sequence[Tensor]]
CACHED_PIXELS = 600_000  # as much input as keeps a backbone's maps in a processor's cache
_RECORDING = Lock()  # PyTorch records one graph at a time


class Network(nn.Module):
    """With `in_turns`, the backbone takes a few views at a time."""

    def __init__(self, detector: Any, in_turns: bool = False) -> None:
        super().__init__()
        self.detector, self.in_turns = detector, in_turns

    def forward(self, images: Tensor, rig: Rig) -> Sequence[Tensor]:
        return self.detector.read(self.features(images), rig)

    def features(self, images: Tensor) -> Tensor:
        count = max(1, CACHED_PIXELS // images.shape[1:3].numel()) if self.in_turns else len(images)
        normalise = self.detector.data_preprocessor.normalise
        turns = [
            self.detector.extract_feat(normalise(turn.permute(0, 3, 1, 2))) for turn in images.split(count)
        ]
        return torch.cat(turns) if turns[1:] else turns[0]


class GraphedNetwork:
    """Replays the network as a CUDA graph, which it records anew whenever the rig changes."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self.network, self.device = network, device
        self._rig: Rig | None = None

    def __call__(self, images: Tensor, rig: Rig) -> Sequence[Tensor]:
        with torch.cuda.device(self.device):
            if rig is not self._rig:  # a rig must stay for a second frame to be worth recording
                self._rig, self._graph = rig, None
                return self.network(images.to(self.device), rig)
            if self._graph is None:
                self._images, self._graph = images.to(self.device), torch.cuda.CUDAGraph()
                stream = torch.cuda.Stream(self.device)
                with _RECORDING, torch.cuda.graph(self._graph, None, stream, "thread_local"):
                    self._outputs = self.network(self._images, rig)
            self._images.copy_(images, non_blocking=True)
            self._graph.replay()
            return self._outputs
