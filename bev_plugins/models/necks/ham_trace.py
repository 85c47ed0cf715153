"""What HAM decides about one frame, for the analysis in section 5.5 of Booster-SHOT's paper."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .ham import HAMNeck


class HAMTrace(NamedTuple):
    """For V views, D planes and C channels.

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
