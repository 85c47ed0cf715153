from .assigners.hungarian import HungarianPointAssigner
from .assigners.suppression import ProximitySuppression
from .backbones.dilated_resnet import DilatedResNet
from .backbones.pretrained import PretrainedBackbone
from .backbones.vgg import VGGFeatures
from .decoders.conditional import ConditionalDecoder
from .decoders.proposal import ProposalDecoder
from .detectors.dense import DenseBEVDetector
from .detectors.point_branch import PointBranch
from .detectors.pose_only import PoseEstimator
from .detectors.query import QueryBEVDetector
from .encoders.concatenated import ConvGroundNet, WideGroundNet
from .encoders.pooled import PooledGroundNet
from .encoders.residual import ResidualConvs
from .encoders.shadow import ShadowTransformer
from .encoders.transformer import TransformerMapEncoder
from .heads.ground import HeatmapHead
from .heads.occupancy import OccupancyHead, OccupancyViewHead
from .heads.pitch_camera import PitchCameraNet
from .heads.points import BEVPointHead
from .heads.pose import CameraPoseNet
from .heads.view import ViewHead
from .losses.heatmap import HeatmapFocalLoss
from .necks.fusion import TokenFusion, WarpFusion
from .necks.ham import HAMNeck
from .necks.merge import MergeNeck
from .necks.shot import DilatedReducer, SoftSelection
from .necks.upsample import UpsampleNeck
from .preprocessor import ViewPreprocessor
from .view_transformers.ground_warp import GroundWarp
from .view_transformers.stacked_homography import StackedHomography
