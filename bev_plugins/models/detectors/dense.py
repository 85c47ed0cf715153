"""The detector of MVDet's family: image features, warped to the ground and read as a heatmap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...geometry import GroundGrid
from ...registry import MODELS
from ...structures import BEVDataSample
from ..losses import unlabelled_on_ground
from ..precision import network_precision
from ..stacked_homography import content_mask
from .base import BEVDetector, Part, Rig, build_after, require_finite


@MODELS.register_module()
class DenseBEVDetector(BEVDetector):
    """backbone -> neck -> reducer -> attention -> view_transformer -> encoder -> head.

    `view_head` reads the neck. Each part after the neck is given the `out_channels` of the one before as
    `in_channels`, and the attention is given `num_planes`. `inputs` is always (views, 3, H, W): every
    sample's views in turn.
    """

    OUTPUTS = ("heatmap", "offsets")

    def __init__(
        self,
        data_preprocessor: Part,
        backbone: Part,
        neck: Part,
        view_transformer: Part,
        encoder: Part,
        head: Part,
        reducer: Part | None = None,
        attention: Part | None = None,
        view_head: Part | None = None,
        score_threshold: float | str = "auto",
        precision: str = "auto",
        init_cfg: Any = None,
    ) -> None:
        super().__init__(data_preprocessor, score_threshold, precision, init_cfg)
        self.build_trunk(backbone, neck)
        self.view_head = build_after(self.neck, view_head) if view_head else None
        self.reducer = build_after(self.neck, reducer) if reducer else None
        last, num_planes = self.reducer or self.neck, len(view_transformer["heights"])
        self.attention = build_after(last, attention, num_planes=num_planes) if attention else None
        self.view_transformer = build_after(self.attention or last, view_transformer)
        self.encoder = build_after(self.view_transformer, encoder)
        self.head = build_after(self.encoder, head)
        self.to(memory_format=torch.channels_last)

    def can_batch(self, samples: Sequence[BEVDataSample]) -> bool:
        return len({grid.shape for grid in self._grids(samples)}) == 1

    def rig(self, samples: Sequence[BEVDataSample], size: tuple[int, int], device: torch.device) -> Rig:
        """For features of `size` (h, w). Each tensor has a row for each view."""
        located = [
            self.view_transformer.locate(
                tuple(view.resized(size) for view in each.views), each.ground, device
            )
            for each in samples
        ]
        coordinates, visible = map(torch.cat, zip(*located, strict=True)) if located[1:] else located[0]
        rig = {"coordinates": coordinates, "visible": visible}
        if self.attention:
            rig["content"] = content_mask(
                tuple(view for each in samples for view in each.views), size, device
            )
        return rig

    def ground_features(self, features: Tensor, samples: Sequence[BEVDataSample]) -> Tensor:
        """(B, C, rows, columns) from the image features."""
        rig = self.rig(samples, (features.shape[2], features.shape[3]), features.device)
        return self._encode(features, rig, [len(sample.views) for sample in samples])

    def read(self, features: Tensor, rig: Rig) -> tuple[Tensor, ...]:
        """One sample's (1, rows, columns) scores, and (1, 2, rows, columns) offsets in cells."""
        return self._score(self._encode(features, rig, [len(features)]))

    def decode(self, outputs: Sequence[Tensor], samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        heatmaps, offsets = (maps.detach().cpu().numpy() for maps in outputs)
        require_finite(heatmaps, offsets)
        threshold = self.score_threshold
        for sample, grid, heatmap, offset in zip(
            samples, self._grids(samples), heatmaps, offsets, strict=True
        ):
            sample.pred_heatmap = heatmap
            sample.pred_instances = self.head.decode(heatmap, offset, grid, threshold)
        return samples

    def loss(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        features = self.extract_feat(inputs)
        ground, grids = self.ground_features(features, samples), self._grids(samples)
        unlabelled = [
            unlabelled_on_ground(sample, grid.shape, grid.to_metres)
            for sample, grid in zip(samples, grids, strict=True)
        ]
        losses = self.head.loss(ground, [each.gt_instances for each in samples], grids, np.stack(unlabelled))
        return losses | (self.view_head.loss(features, samples) if self.view_head else {})

    def predict(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        return self.decode(self._forward(inputs, samples), samples)

    def _forward(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> tuple[Tensor, ...]:
        return self._score(self.ground_features(self.extract_feat(inputs), samples))

    def _encode(self, features: Tensor, rig: Rig, counts: list[int]) -> Tensor:
        """`counts` has the number of views in each sample."""
        with network_precision(self.precision, features.device):
            if self.reducer:
                features = self.reducer(features)
            if self.attention:
                features = self.attention(features, rig["content"])
            maps, seen = self.view_transformer(features, rig["coordinates"], rig["visible"])
            if len(counts) == 1:  # the gradient of a split is a copy
                return self.encoder([(maps, seen)])
            return self.encoder(list(zip(maps.split(counts), seen.split(counts), strict=True)))

    def _score(self, ground: Tensor) -> tuple[Tensor, ...]:
        logits, offsets = self.head(ground)
        return self.head.scores(logits), offsets

    def _grids(self, samples: Sequence[BEVDataSample]) -> list[GroundGrid]:
        return [self.view_transformer.grid(sample.ground) for sample in samples]
