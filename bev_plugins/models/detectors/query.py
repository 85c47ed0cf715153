"""BEVCrowdLocator: standing-point queries in one camera's image, helped by a branch on the ground."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.logging import MessageHub, print_log
from mmengine.structures import InstanceData
from torch import Tensor

from ...errors import InputError
from ...geometry import USUAL_STATURE, Camera, bev_window
from ...registry import MODELS
from ...structures import BEVDataSample
from ..ground_warp import Warp, map_to_ground
from ..precision import network_precision
from .base import BEVDetector, Part, Rig, build_after, require_finite
from .point_branch import image_targets, map_targets, only_view, place_image_points

CONFIDENT_SCORE, CROWDED_SHARE = 0.35, 0.9


class Encoded(NamedTuple):
    """The (B, C, h, w) maps that each decoder reads, and what the pose network made of the images."""

    image: Tensor
    bev: Tensor | None
    estimate: Any
    cameras: list[Camera] | None  # outside training


@MODELS.register_module()
class QueryBEVDetector(BEVDetector):
    """backbone -> neck -> image branch; the same features, warped, -> BEV branch -> fusion -> image branch.

    Args:
        pose_net: Predicts the camera. Without one, or with `camera` "given", each sample's own is used.
        bev_branch: Needs `warp` and `fusion`. Its decoder runs only in training, unless `output` is "bev".
        output: Where the positions come from: the image branch's "feet", its "heads" at an assumed height,
            or the "bev" branch.
        true_pose_epochs: For this many epochs, training warps with the true camera.
    """

    OUTPUTS = ("scores", "points")

    def __init__(
        self,
        data_preprocessor: Part,
        backbone: Part,
        image_branch: Part,
        neck: Part | None = None,
        pose_net: Part | None = None,
        warp: Part | None = None,
        bev_branch: Part | None = None,
        fusion: Part | None = None,
        output: str = "feet",
        camera: str = "predicted",
        true_pose_epochs: int = 0,
        score_threshold: float | str = "auto",
        precision: str = "auto",
        init_cfg: Any = None,
    ) -> None:
        super().__init__(data_preprocessor, score_threshold, precision, init_cfg)
        if output not in ("feet", "heads", "bev") or (output == "bev" and not bev_branch):
            raise InputError(
                f"model.output is '{output}'. Make it 'feet', 'heads' or, with a BEV branch, 'bev'."
            )
        if camera not in ("predicted", "given"):
            raise InputError(f"model.camera is '{camera}'. Make it 'predicted' or 'given'.")
        self.predicts_camera = bool(pose_net) and camera == "predicted"
        self.output, self.true_pose_epochs, self.keep_attention = output, true_pose_epochs, False
        self.build_trunk(backbone, neck)
        features = {"in_channels": self.feature_channels}
        self.pose_net: Any = MODELS.build(pose_net, default_args=features) if pose_net else None
        self.image_branch = MODELS.build(image_branch, default_args=features)
        self.bev_branch: Any = None
        if bev_branch:
            if not (warp and fusion):
                raise InputError(
                    "model.bev_branch needs model.warp and model.fusion. Add them, or remove it."
                )
            self.warp = MODELS.build(warp)
            self.bev_branch = MODELS.build(bev_branch, default_args=features)
            self.fusion = build_after(self.bev_branch.encoder, fusion)
        self.to(memory_format=torch.channels_last)

    def rig(self, samples: Sequence[BEVDataSample], size: tuple[int, int], device: torch.device) -> Rig:
        """For features of `size` (h, w), and the samples' own cameras."""
        views, grounds = [only_view(sample) for sample in samples], [sample.ground for sample in samples]
        return vars(self.warp.given(size, views, grounds, device)) if self.bev_branch else {}

    def read(self, features: Tensor, rig: Rig) -> tuple[Tensor, ...]:
        """(B, Q) scores, and (B, Q, 2) points from 0 to 1."""
        with network_precision(self.precision, features.device):
            return self._query(*self._fuse(features, Warp(**rig) if rig else None))

    def encode(self, inputs: Tensor, samples: Sequence[BEVDataSample], training: bool) -> Encoded:
        views = [only_view(sample) for sample in samples]
        features, estimate, cameras = self.extract_feat(inputs), None, None
        if self.pose_net and (training or self.predicts_camera):
            estimate = self.pose_net(inputs, features)
            if not training:
                require_finite(*estimate)
                cameras = self.pose_net.cameras(estimate, samples)
                views = [replace(view, camera=camera) for view, camera in zip(views, cameras, strict=True)]
        if not self.bev_branch:
            warp = None
        elif self._maps_window and not (training and _epoch() < self.true_pose_epochs):
            warp = self.warp.predicted(features, views, self.pose_net.pitches(estimate))
        else:
            warp = self.warp.given(
                features.shape[2:], views, [each.ground for each in samples], inputs.device
            )
        return Encoded(*self._fuse(features, warp), estimate, cameras)

    def _fuse(self, features: Tensor, warp: Warp | None) -> tuple[Tensor, Tensor | None]:
        """What the image decoder and the BEV decoder read."""
        image = self.image_branch.encoder(features)
        if warp is None:
            return image, None
        bev = self.bev_branch.encoder(warp.to_map(features))
        return image + self.fusion(bev, warp), bev

    def _query(self, image: Tensor, bev: Tensor | None) -> tuple[Tensor, ...]:
        """Scores, points and, with `keep_attention`, the image branch's cross-attention."""
        logits, points, attention = (
            self.bev_branch(bev) if self.output == "bev" else self.image_branch(image, self.keep_attention)
        )
        return (logits.sigmoid(), points) + (() if attention is None else (attention.float(),))

    @property
    def _maps_window(self) -> bool:
        """Whether the BEV branch maps the predicted pose's window, and not the sample's ground."""
        return self.predicts_camera and self.pose_net.predicts_pose

    def loss(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        """Eq. 4."""
        part = "heads" if self.output == "heads" else "feet"
        with network_precision(self.precision, inputs.device):
            image, bev, estimate, _ = self.encode(inputs, samples, training=True)
            targets = [image_targets(sample, part, image.shape[2:]) for sample in samples]
            losses = self.image_branch.loss(image, targets, "image")
            if bev is not None:
                targets = [map_targets(sample, bev.shape[2:]) for sample in samples]
                losses |= self.bev_branch.loss(bev, targets, "bev")
        return losses | (self.pose_net.loss(estimate, samples) if self.pose_net else {})

    def _forward(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> tuple[Tensor, ...]:
        """What `decode` takes. A predicted camera goes into its sample."""
        with network_precision(self.precision, inputs.device):
            image, bev, _, cameras = self.encode(inputs, samples, training=False)
            for sample, camera in zip(samples, cameras or (), strict=False):
                sample.pred_camera = camera
            return self._query(image, bev)

    def predict(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        return self.decode(self._forward(inputs, samples), samples)

    def decode(self, outputs: Sequence[Tensor], samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        scores, points, *attention = (output.detach().cpu().numpy() for output in outputs)
        require_finite(scores, points)
        for index, sample in enumerate(samples):
            found = InstanceData(scores=scores[index], points=points[index].astype(np.float64))
            if attention:
                found.attention = attention[0][index]
            camera = sample.pred_camera if self.predicts_camera else sample.views[0].camera
            sample.pred_instances = self._place(found, sample, camera)
        return samples

    def _place(self, found: InstanceData, sample: BEVDataSample, camera: Camera) -> InstanceData:
        """Keeps the confident queries, best first, and swaps their `points` for `positions` and `feet`."""
        threshold = self.score_threshold
        if (found.scores > max(threshold, CONFIDENT_SCORE)).mean() >= CROWDED_SHARE:
            _warn(
                sample,
                f"nearly all {len(found)} queries found someone, so some may be missed. Raise num_queries",
            )
        order = np.argsort(-found.scores, kind="stable")[: np.count_nonzero(found.scores > threshold)]
        fields = {name: values[order] for name, values in found.items()}
        points = fields.pop("points")
        if self.output == "bev":
            fields["positions"] = map_to_ground(
                points, bev_window(camera) if self._maps_window else sample.ground, sample.views[0]
            )
        else:
            fields["positions"] = place_image_points(points, sample.views[0], camera, self.output)
        fields["feet"] = camera.project_plane(fields["positions"])[0]
        if self.output == "heads":
            fields["heads"] = camera.project_plane(fields["positions"], USUAL_STATURE)[0]
        placed = np.isfinite(fields["feet"]).all(1)
        if lost := np.count_nonzero(fields["scores"][~placed] > CONFIDENT_SCORE):
            _warn(
                sample, f"{lost} points are above the horizon, or no camera was found, so they are left out"
            )
        return InstanceData(**{name: values[placed] for name, values in fields.items()})


def _epoch() -> int:
    return MessageHub.get_current_instance().get_info("epoch", 0)


def _warn(sample: BEVDataSample, message: str) -> None:
    print_log(
        f"{sample.get('sequence')}, frame {sample.get('frame')}: {message}.", "current", logging.WARNING
    )


@MODELS.register_module()
class PoseEstimator(BEVDetector):
    """The pose network alone, for pre-training. It predicts `pred_camera`, and needs its own backbone."""

    def __init__(
        self, data_preprocessor: Part, pose_net: Part, precision: str = "auto", init_cfg: Any = None
    ) -> None:
        super().__init__(data_preprocessor, 0.0, precision, init_cfg)
        self.pose_net = MODELS.build(pose_net).to(memory_format=torch.channels_last)

    def extract_feat(self, inputs: Tensor) -> Tensor:
        """(B, 2) metres and radians."""
        with network_precision(self.precision, inputs.device):
            return self.pose_net(inputs)

    def _forward(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Tensor:
        return self.extract_feat(inputs)

    def loss(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> dict[str, Tensor]:
        return self.pose_net.loss(self.extract_feat(inputs), samples)

    def predict(self, inputs: Tensor, samples: Sequence[BEVDataSample]) -> Sequence[BEVDataSample]:
        poses = self.extract_feat(inputs)
        require_finite(poses)
        for sample, camera in zip(samples, self.pose_net.cameras(poses, samples), strict=True):
            sample.pred_camera = camera
            sample.pred_instances = InstanceData(
                positions=np.empty((0, 2)), feet=np.empty((0, 2)), scores=np.empty(0)
            )
        return samples
