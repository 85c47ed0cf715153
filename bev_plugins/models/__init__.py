from .backbones.dilated_resnet import DilatedResNet
from .backbones.pretrained import PretrainedBackbone
from .detectors.dense import DenseBEVDetector
from .encoders.concatenated import ConvGroundNet
from .encoders.pooled import PooledGroundNet
from .heads.ground import HeatmapHead
from .heads.view import ViewHead
from .losses.heatmap import HeatmapFocalLoss
from .necks.ham import HAMNeck
from .necks.merge import MergeNeck
from .preprocessor import ViewPreprocessor
from .view_transformers.stacked_homography import StackedHomography

__all__ = [
    "ConvGroundNet",
    "DenseBEVDetector",
    "DilatedResNet",
    "HAMNeck",
    "HeatmapFocalLoss",
    "HeatmapHead",
    "MergeNeck",
    "PooledGroundNet",
    "PretrainedBackbone",
    "StackedHomography",
    "ViewHead",
    "ViewPreprocessor",
]
