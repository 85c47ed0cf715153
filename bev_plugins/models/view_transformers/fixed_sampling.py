"""`sample_planes` for a rig that stays put, as a sparse product over the points that a camera sees."""

import torch
from torch import Tensor
from torch.nn import functional

CORNERS = torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]], dtype=torch.int32)


class FixedSampler:
    """Several times faster on a CPU once it has worked out the taps, which it keeps for the last rig."""

    def __init__(self) -> None:
        self._coordinates: Tensor | None = None

    def __call__(self, features: Tensor, coordinates: Tensor) -> Tensor:
        views, planes, rows, columns, _ = coordinates.shape
        if coordinates is not self._coordinates:
            taps = [_taps(view, index, *features.shape[2:]) for index, view in enumerate(coordinates)]
            self._sources, weights, counts = map(torch.cat, zip(*taps, strict=True))
            self._weights, self._starts = weights.to(features.dtype), counts.cumsum(0).int() - counts
            self._coordinates = coordinates
        table = features.permute(0, 2, 3, 1).reshape(-1, features.shape[1] // planes)
        sampled = functional.embedding_bag(
            self._sources, table, self._starts, mode="sum", per_sample_weights=self._weights
        )
        return sampled.view(views, rows, columns, -1).permute(0, 3, 1, 2)


def _taps(coordinates: Tensor, view: int, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """From one view's (D, rows, columns, 2): table rows, their weights, and how many each point has."""
    planes, size = len(coordinates), torch.tensor([width, height])
    points = coordinates.permute(1, 2, 0, 3).reshape(-1, 2)
    seen = points[:, 0].abs() <= 1
    index = seen.nonzero().int()
    pixels = ((points[index] + 1) * size - 1) / 2
    corners = pixels.floor().int() + CORNERS
    shares = (1 - (pixels - corners).abs()) * ((corners >= 0) & (corners < size))
    x, y = corners[..., 0].clamp(0, width - 1), corners[..., 1].clamp(0, height - 1)
    sources = ((view * height + y) * width + x) * planes + index % planes
    return sources.flatten(), (shares[..., 0] * shares[..., 1]).flatten(), len(CORNERS) * seen.int()
