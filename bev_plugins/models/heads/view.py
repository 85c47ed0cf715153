"""Losses in the images, which only training uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from ...errors import InputError
from ...geometry import USUAL_STATURE, View, apply_affine, label_boxes
from ...registry import MODELS
from ...structures import BEVDataSample
from ..losses import unlabelled_in_view, without_unlabelled
from .peaks import PRIOR_LOGIT, OutputConv, Peaks

BOX_EDGES = {"foot": 3, "head": 1}
SIZE_WEIGHT = 0.1


@MODELS.register_module()
class ViewHead(nn.Module):
    """MVDeTr's per-view terms: a heatmap and an offset for each body point, and the box's size.

    Where the labels have no boxes, those of average people are projected from their positions.

    Args:
        points: "foot", "head" or both: the middle of the box's bottom or top edge.
    """

    sigma = 10 / 12  # of the target's Gaussians, in feature pixels

    def __init__(
        self, in_channels: int, loss_heatmap: dict[str, Any], points: Sequence[str] = ("foot",)
    ) -> None:
        super().__init__()
        if not points or not set(points) <= set(BOX_EDGES):
            raise InputError(f"ViewHead's points are {points}. Make them [foot], [head] or [foot,head].")
        self.points = tuple(points)
        self.heatmaps = OutputConv(in_channels, len(points), PRIOR_LOGIT)
        self.offsets = OutputConv(in_channels, 2 * len(points))
        self.size = OutputConv(in_channels, 2)
        self.loss_heatmap = MODELS.build(loss_heatmap)

    def loss(self, features: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        """From the (views, C, h, w) features of all the samples' views."""
        features = features.float()
        per_view = [boxes for sample in samples for boxes in feature_boxes(sample, features.shape[2:])]
        boxes = np.concatenate(per_view)
        heatmaps, offsets = self.heatmaps(features).unbind(1), self.offsets(features).split(2, 1)
        losses = {}
        for name, logits, offset in zip(self.points, heatmaps, offsets, strict=True):
            peaks = Peaks.of([body_points(each, name) for each in per_view], logits.shape)
            target = peaks.heatmap(self.sigma, logits.device)
            logits = without_unlabelled(logits, target, unlabelled_points(samples, logits.shape[1:], name))
            losses[f"loss_{name}"] = self.loss_heatmap(logits, target)
            losses[f"loss_{name}_offset"] = peaks.offset_loss(offset)
            if name == self.points[0]:
                losses["loss_size"] = SIZE_WEIGHT * peaks.value_loss(
                    self.size(features), boxes[:, 2:] - boxes[:, :2]
                )
        weight = len(samples) / len(features)
        return {name: weight * loss for name, loss in losses.items()}


def body_points(boxes: np.ndarray, name: str) -> np.ndarray:
    """(N, 2): the "foot" or the "head" of (N, 4) boxes."""
    return np.column_stack([boxes[:, ::2].mean(1), boxes[:, BOX_EDGES[name]]])


def unlabelled_points(samples: Sequence[BEVDataSample], size: Sequence[int], name: str) -> np.ndarray:
    """(views, h, w): where the "foot" or the "head" of an unlabelled person could be."""
    height = USUAL_STATURE if name == "head" else 0.0
    return np.stack([unlabelled_in_view(each, view, size, height) for each in samples for view in each.views])


def feature_boxes(sample: BEVDataSample, size: Sequence[int]) -> list[np.ndarray]:
    """For each view, the (N, 4) boxes that it shows, in map coordinates of its features of `size` (h, w)."""
    people, per_view = sample.gt_instances, []
    for index, view in enumerate(sample.views):
        boxes = people.boxes[:, index] if "boxes" in people else label_boxes(view.camera, people.positions)
        scale = np.tile(np.divide(size, view.size)[::-1], 2)
        per_view.append((_shown_boxes(boxes, view) + 0.5) * scale)
    return per_view


def _shown_boxes(boxes: np.ndarray, view: View) -> np.ndarray:
    """Original (N, 4) boxes in input pixels, clipped to the input, without the slivers that MVDeTr drops."""
    corners = np.sort(apply_affine(view.ori2input, boxes.reshape(-1, 2, 2)), axis=1)
    clipped = corners.clip(0, np.subtract(view.size[::-1], 1))
    whole, shown = corners[:, 1] - corners[:, 0], clipped[:, 1] - clipped[:, 0]
    original_pixel = view.size[1] / view.camera.size[1]
    wide_enough = (shown.min(1) > 4 * original_pixel) & (shown.max(1) < 10 * shown.min(1))
    return clipped[wide_enough & (shown.prod(1) > 0.1 * whole.prod(1))].reshape(-1, 4)
