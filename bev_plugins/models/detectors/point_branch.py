"""One of BEVCrowdLocator's two branches, and the way between people and its points.

Points run from 0 to 1 across the input or the ground map.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.model import BaseModule
from torch import Tensor

from ...errors import InputError
from ...geometry import USUAL_STATURE, Camera, View, apply_affine, inside_image
from ...registry import MODELS
from ...structures import BEVDataSample
from ..decoders import PointTargets
from ..ground_warp import ground_to_map, map_to_ground
from ..losses import unlabelled_in_view, unlabelled_on_ground
from .base import Part, build_after

PLANE_HEIGHTS = {"feet": 0.0, "heads": USUAL_STATURE}


@MODELS.register_module()
class PointBranch(BaseModule):
    """encoder -> decoder -> head. The detector runs the encoder itself, to fuse the branches after it."""

    def __init__(
        self, in_channels: int, encoder: Part, decoder: Part, head: Part, init_cfg: Any = None
    ) -> None:
        super().__init__(init_cfg)
        self.encoder = MODELS.build(encoder, default_args={"in_channels": in_channels})
        self.decoder = build_after(self.encoder, decoder)
        self.head = build_after(self.decoder, head)

    def loss(self, memory: Tensor, targets: Sequence[PointTargets], name: str) -> dict[str, Tensor]:
        queries = self.decoder(memory)
        losses = self.head.loss(queries, targets) | self.decoder.loss(queries, targets)
        return {f"loss_{name}_{term}": loss for term, loss in losses.items()}

    def forward(self, memory: Tensor, with_attention: bool = False) -> tuple[Tensor, Tensor, Tensor | None]:
        """The last layer's (B, Q) logits, (B, Q, 2) points and, if asked, (B, Q, h, w) cross-attention."""
        queries = self.decoder(memory, with_attention)
        logits, points = self.head(queries, slice(-1, None))
        return logits[0], points[0], queries.attention


def only_view(sample: BEVDataSample) -> View:
    if len(sample.views) != 1:
        raise InputError(
            f"This model takes one camera, but the frame has {len(sample.views)}. Use Booster-SHOT."
        )
    return sample.views[0]


def image_targets(sample: BEVDataSample, part: str, size: Sequence[int]) -> PointTargets:
    """The "feet" or "heads" inside the input, for a map of `size` (h, w).

    Clamping the others to its edge would teach a wrong place.
    """
    points = _in_input(sample, part)
    unlabelled = unlabelled_in_view(sample, only_view(sample), size, PLANE_HEIGHTS[part])
    return _targets(sample, points, _inside(points), unlabelled)


def map_targets(sample: BEVDataSample, size: Sequence[int]) -> PointTargets:
    """The people on the ground map, of `size` (h, w), whose feet the input shows."""
    view = only_view(sample)
    points = ground_to_map(sample.gt_instances.positions, sample.ground, view)
    unlabelled = unlabelled_on_ground(
        sample, size, lambda cells: map_to_ground(cells / size[::-1], sample.ground, view)
    )
    return _targets(sample, points, _inside(points) & _inside(_in_input(sample, "feet")), unlabelled)


def place_image_points(points: np.ndarray, view: View, camera: Camera, part: str) -> np.ndarray:
    """(M, 2) metres of "feet" or "heads" in the input, as `camera` sees them. NaN above the horizon."""
    return camera.to_plane(
        apply_affine(np.linalg.inv(view.unit_matrix()), 2 * points - 1), PLANE_HEIGHTS[part]
    )


def _in_input(sample: BEVDataSample, part: str) -> np.ndarray:
    people, view = sample.gt_instances, only_view(sample)
    if part in people:
        pixels = people.get(part)[:, 0]
    else:
        pixels, _ = view.camera.project_plane(people.positions, PLANE_HEIGHTS[part])
    shown = inside_image(pixels, view.camera.size)
    return np.where(shown[:, None], (apply_affine(view.unit_matrix(), pixels) + 1) / 2, np.nan)


def _inside(points: np.ndarray) -> np.ndarray:
    return np.asarray(((points >= 0) & (points < 1)).all(1))


def _targets(
    sample: BEVDataSample, points: np.ndarray, kept: np.ndarray, unlabelled: np.ndarray
) -> PointTargets:
    ignore = sample.gt_instances.get("ignore", np.zeros(len(points), bool))
    return PointTargets(points[kept], ignore[kept], unlabelled)
