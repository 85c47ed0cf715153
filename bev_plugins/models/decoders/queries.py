"""What a decoder hands to the point head. Points are (x, y) from 0 to 1 across the decoder's map."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class PointTargets:
    """What one sample's queries learn.

    Attributes:
        points: (N, 2) people.
        ignore: (N,), whose query has no loss.
        unlabelled: (h, w) cells of the map in which a query that matches nobody has no loss either.
    """

    points: np.ndarray
    ignore: np.ndarray
    unlabelled: np.ndarray = field(default_factory=lambda: np.zeros((1, 1), bool))

    def is_unlabelled(self, points: np.ndarray) -> np.ndarray:
        """(Q,) for (Q, 2) points. One that is off the map goes by the nearest cell."""
        size = np.array(self.unlabelled.shape[::-1])
        columns, rows = np.nan_to_num(points * size).clip(0, size - 1).astype(np.int64).T
        return self.unlabelled[rows, columns]


class PointDecoder(nn.Module):
    out_channels: int

    def forward(self, memory: Tensor, with_attention: bool = False) -> Queries:
        """Decodes a (B, C, h, w) map."""
        raise NotImplementedError

    def loss(self, queries: Queries, targets: Sequence[PointTargets]) -> dict[str, Tensor]:
        """The decoder's own terms."""
        return {}
