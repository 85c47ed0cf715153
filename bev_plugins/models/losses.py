"""The heatmap loss, and the cells where somebody could stand without a label, which no loss may call empty.

A cell is unlabelled if any corner is off the sample's `labelled_ground`, because it may then hold the feet
of somebody just outside. A sample that has no such ground is labelled everywhere.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry import View, apply_affine, inside_image, label_boxes
from ..registry import MODELS
from ..structures import BEVDataSample

EMPTY_LOGIT = -100.0  # a score of 0, which has no loss where the target is not a peak


@MODELS.register_module()
class HeatmapFocalLoss(nn.Module):
    """CornerNet's focal loss: summed over the cells, and divided by the number of peaks.

    It works on logits. The usual form clamps probabilities, which leaves a confident miss with no gradient.
    """

    alpha, beta = 2.0, 4.0

    def forward(self, logits: Tensor, target: Tensor) -> Tensor:
        """`target` has the shape of `logits`, and is 1 exactly at the peaks."""
        peaks, score = target == 1, logits.sigmoid()
        at_peaks = (1 - score) ** self.alpha * functional.softplus(-logits)
        elsewhere = (1 - target) ** self.beta * score**self.alpha * functional.softplus(logits)
        return at_peaks.where(peaks, elsewhere).sum() / peaks.sum().clamp(min=1)


def unlabelled_on_ground(
    sample: BEVDataSample, size: Sequence[int], to_metres: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """(h, w) of a ground map of that `size`. `to_metres` places its (..., 2) (column, row) coordinates."""
    if "labelled_ground" not in sample:
        return np.zeros(size, bool)
    positions = to_metres(_corners(size)).clip(sample.ground.low, sample.ground.high)
    return _any_corner(~sample.labelled_ground.contains(positions))


def unlabelled_in_view(sample: BEVDataSample, view: View, size: Sequence[int], height: float) -> np.ndarray:
    """(h, w) of the view's map of that `size`, for the body point that is `height` metres up.

    Nobody can stand in the padding or beyond the horizon, and a labelled person's body hides the ground
    behind it. Those stay background, or else knees would pass for the feet of somebody farther away.
    """
    if "labelled_ground" not in sample:
        return np.zeros(size, bool)
    to_cells = view.resized((size[0], size[1])).ori2input
    pixels = apply_affine(np.linalg.inv(to_cells), _corners(size) - 0.5)
    positions = view.camera.to_plane(pixels, height)
    outside = np.isfinite(positions).all(-1) & ~sample.labelled_ground.contains(positions)
    unlabelled = _any_corner(outside) & _any_corner(inside_image(pixels, view.camera.size))
    boxes = apply_affine(to_cells, label_boxes(view.camera, sample.gt_instances.positions).reshape(-1, 2, 2))
    for box in np.sort(boxes[np.isfinite(boxes).all((1, 2))], axis=1):
        # The cells whose centres it covers, and those that its axis passes through.
        axis = np.rint([[box[:, 0].mean(), row] for row in box[:, 1]])
        ends = np.minimum(np.ceil(box[0]), axis[0]), np.maximum(np.floor(box[1]), axis[1]) + 1
        (left, top), (right, bottom) = np.clip(ends, 0, size[::-1]).astype(np.int64)
        unlabelled[top:bottom, left:right] = False
    return unlabelled


def without_unlabelled(
    outputs: Tensor, target: Tensor, unlabelled: np.ndarray | None, fill: Tensor | float = EMPTY_LOGIT
) -> Tensor:
    """The outputs, with `fill` and so no gradient in the unlabelled cells. The target's peaks still count."""
    if unlabelled is None or not unlabelled.any():
        return outputs
    return torch.where(torch.from_numpy(unlabelled).to(outputs.device) & (target < 1), fill, outputs)


def _corners(size: Sequence[int]) -> np.ndarray:
    """(h + 1, w + 1, 2) as (column, row)."""
    return np.stack(np.meshgrid(np.arange(size[1] + 1.0), np.arange(size[0] + 1.0)), -1)


def _any_corner(flags: np.ndarray) -> np.ndarray:
    return np.asarray(flags[:-1, :-1] | flags[:-1, 1:] | flags[1:, :-1] | flags[1:, 1:])
