"""The homography attention module (Hwang, Benz and Kim, section 4.2)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..registry import MODELS
from .precision import full_precision

GATES = ("released", "paper", "learned")


class ChannelGate(nn.Module):
    """Chooses `top_k` channels for each plane, per view. For a single plane it weighs them all instead."""

    def __init__(self, channels: int, num_planes: int, top_k: int, gate: str, mix: bool) -> None:
        super().__init__()
        self.num_planes, self.top_k = num_planes, top_k
        self.learn, self.over_channels = gate == "learned", gate == "paper"
        hidden = max(channels // 16, 1)
        self.mlp = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels * num_planes)
        )
        # Choosing alone passes no gradient. Saying so keeps distributed training from waiting for one.
        self.mlp.requires_grad_(self.learn or num_planes == 1)
        self.mixers = nn.Parameter(torch.randn(num_planes, top_k, channels) / top_k**0.5) if mix else None

    def logits(self, features: Tensor, content: Tensor) -> Tensor:
        """(V, D, C) from (V, C, h, w) features, pooled where (V, 1, h, w) `content` is true."""
        pixels, shown = features.flatten(2).transpose(1, 2), content.flatten(1)
        count = shown.sum(1, keepdim=True)
        share = (shown / count.clamp(min=1)).to(features.dtype)
        mean = (share[:, None] @ pixels)[:, 0]
        peak = pixels.masked_fill(~shown[..., None], -torch.inf).max(1).values.masked_fill(count == 0, 0)
        with full_precision(features.device):
            logits = self.mlp(mean.float()) + self.mlp(peak.float())
        return logits.unflatten(1, (-1, self.num_planes)).transpose(1, 2)

    def choose(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The (V, D, C) scores, and the (V, D, K) channels that each plane takes."""
        scores = logits.softmax(2) if self.over_channels else logits.softmax(1) * self.num_planes
        chosen = scores.topk(self.top_k).indices
        return scores, chosen.sort().values if self.learn else chosen

    def selection(self, logits: Tensor) -> Tensor:
        """(V, D, K, C): how much of each input channel goes into each output channel."""
        scores, chosen = self.choose(logits)
        picks = (chosen[..., None] == torch.arange(scores.shape[-1], device=scores.device)).float()
        if self.mixers is not None:
            picks = picks.sum(2, keepdim=True) * self.mixers
        return picks * scores[:, :, None] if self.learn else picks

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        """(V, D * K, h, w), plane by plane."""
        logits = self.logits(features, content)
        if self.num_planes == 1:
            weights = logits.softmax(2) if self.over_channels else logits.sigmoid()
            return features * weights[:, 0, :, None, None].to(features.dtype)
        # On channels-last maps a product with the selection is faster than indexing, above all backwards.
        selection = self.selection(logits).flatten(1, 2).to(features.dtype)
        chosen = features.flatten(2).transpose(1, 2) @ selection.transpose(1, 2)
        return chosen.unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)


class SpatialGates(nn.Module):
    """One spatial gate per plane, run together as grouped convolutions, with no activation between them."""

    def __init__(self, num_planes: int, hidden: int) -> None:
        super().__init__()
        self.num_planes = num_planes
        self.convs = nn.Sequential(
            nn.Conv2d(2 * num_planes, hidden * num_planes, 7, padding=3, groups=num_planes, bias=False),
            nn.Conv2d(hidden * num_planes, num_planes, 7, padding=3, groups=num_planes, bias=False),
        )

    def attention(self, features: Tensor) -> Tensor:
        """(V, D, h, w) weights from 0 to 1, for (V, D * K, h, w) features."""
        planes = self._planes(features)
        pooled = torch.stack([planes.max(4).values, planes.mean(4)], 4).flatten(3).permute(0, 3, 1, 2)
        return self.convs(pooled).sigmoid()

    def forward(self, features: Tensor) -> Tensor:
        """Weighs each pixel of each plane in (V, D * K, h, w)."""
        attention = self.attention(features).permute(0, 2, 3, 1)
        return (self._planes(features) * attention[..., None]).flatten(3).permute(0, 3, 1, 2)

    def _planes(self, features: Tensor) -> Tensor:
        return features.permute(0, 2, 3, 1).unflatten(3, (self.num_planes, -1))


@MODELS.register_module()
class HAMNeck(nn.Module):
    """A channel gate that gives each plane its own channels, then a spatial gate for each plane.

    Args:
        top_k: Channels per plane; by default `in_channels // num_planes`. A single plane keeps them all.
        gate: "released" is the authors' code: a softmax over the planes scores the channels, and the chosen
            ones are copied unscaled in order of score, so the gate never learns. "paper" is the same with
            the softmax over the channels, which also weighs a single plane's in place of a sigmoid.
            "learned" is ours: as released, but scaled by the scores and kept in index order. It must stay
            the default, because stored models that name no gate have it.
        mix: Passes each plane's chosen channels through a 1 x 1 convolution with weights per channel, so
            that choosing one other channel does not shift all the rest.
        spatial_channels: The width between the spatial gate's two convolutions.
        with_channel_gate: Without it, each plane takes a fixed slice of the channels.
        with_spatial_gate: Without it, all pixels count alike.
    """

    def __init__(
        self,
        in_channels: int,
        num_planes: int,
        top_k: int | None = None,
        gate: str = "learned",
        mix: bool = False,
        spatial_channels: int = 64,
        with_channel_gate: bool = True,
        with_spatial_gate: bool = True,
    ) -> None:
        super().__init__()
        top_k = in_channels // num_planes if top_k is None or num_planes == 1 else top_k
        if gate not in GATES:
            raise InputError(f"HAMNeck's gate is '{gate}'. Make it 'paper', 'learned' or 'released'.")
        if not 1 <= top_k <= in_channels:
            raise InputError(f"HAMNeck's top_k is {top_k}. Make it 1 to {in_channels}.")
        self.out_channels = num_planes * top_k if with_channel_gate else in_channels
        self.channel_gate = (
            ChannelGate(in_channels, num_planes, top_k, gate, mix and num_planes > 1)
            if with_channel_gate
            else None
        )
        self.spatial_gates = SpatialGates(num_planes, spatial_channels) if with_spatial_gate else None

    def forward(self, features: Tensor, content: Tensor) -> Tensor:
        """(V, D * K, h, w) from (V, C, h, w) features. (V, 1, h, w) `content` is false on padding."""
        if self.channel_gate:
            features = self.channel_gate(features, content)
        return self.spatial_gates(features) if self.spatial_gates else features


class HAMTrace(NamedTuple):
    """What HAM decides about one frame (section 5.5), for V views, D planes and C channels.

    Attributes:
        content: (V, h, w), false on padding.
        features: (V, 1, h, w) mean of all the channels that HAM is given.
        channels: (V, D, h, w) mean of the channels that each plane takes.
        spatial: (V, D, h, w) weights of the spatial gates, if there are any.
        chosen: (V, D, C) whether the plane takes the channel, if the gate chooses.
    """

    content: np.ndarray
    features: np.ndarray
    channels: np.ndarray
    spatial: np.ndarray | None
    chosen: np.ndarray | None


@torch.no_grad()
def trace_ham(ham: HAMNeck, features: Tensor, content: Tensor, num_planes: int) -> HAMTrace:
    """From the arguments of `HAMNeck.forward`."""
    features, gate, chosen = features.float(), ham.channel_gate, None
    gated = gate(features, content) if gate else features
    channels = gated.unflatten(1, (num_planes, -1)).mean(2)
    if gate and num_planes > 1:
        scores, picks = gate.choose(gate.logits(features, content))
        chosen = torch.zeros_like(scores).scatter(2, picks, 1)
        channels = torch.einsum("vdc,vchw->vdhw", chosen, features) / picks.shape[2]
    return HAMTrace(
        content[:, 0].cpu().numpy(),
        features.mean(1, keepdim=True).cpu().numpy(),
        channels.cpu().numpy(),
        ham.spatial_gates.attention(gated).cpu().numpy() if ham.spatial_gates else None,
        None if chosen is None else chosen.bool().cpu().numpy(),
    )
