"""What a decoder hands to the point head. Points are (x, y) from 0 to 1 across the decoder's map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn


@dataclass(frozen=True)
class Queries:
    """Decoded queries.

    Attributes:
        hidden: (L, B, Q, C), the output of each layer.
        reference: (B, Q, 2) float32 points that the head moves.
        map_size: (h, w) of the map that was decoded.
        prior: (B, Q) logits that the head adds to, if the queries were proposed with scores.
        attention: (B, Q, h, w) cross-attention of the last layer, if it was asked for.
        proposals: What the decoder needs for a loss of its own.
    """

    hidden: Tensor
    reference: Tensor
    map_size: tuple[int, ...]
    prior: Tensor | None = None
    attention: Tensor | None = None
    proposals: tuple[Tensor, ...] = ()


class PointDecoder(nn.Module):
    out_channels: int

    def forward(self, memory: Tensor, with_attention: bool = False) -> Queries:
        """Decodes a (B, C, h, w) map."""
        raise NotImplementedError

    def loss(self, queries: Queries, points: Sequence[np.ndarray]) -> dict[str, Tensor]:
        """The decoder's own terms, for each sample's (N, 2) points."""
        return {}
