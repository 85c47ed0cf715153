"""The cells of a map where somebody could stand without a label. No loss may teach that they are empty.

A cell is unlabelled if any corner is off the sample's `labelled_ground`, because it may then hold the feet
of somebody just outside. A sample that has no such ground is labelled everywhere.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ...geometry import View, apply_affine, inside_image, label_boxes
from ...structures import BEVDataSample

EMPTY_LOGIT = -100.0  # a score of 0, which has no loss where the target is not a peak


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
