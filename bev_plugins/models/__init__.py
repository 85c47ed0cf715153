from .assigners import HungarianPointAssigner, ProximitySuppression
from .backbones import DilatedResNet, TimmBackbone, VGGFeatures
from .decoders import ConditionalDecoder, ProposalDecoder
from .detectors.base import ViewPreprocessor
from .detectors.dense import DenseBEVDetector
from .detectors.point_branch import PointBranch
from .detectors.query import PoseEstimator, QueryBEVDetector
from .encoders import ResidualConvs, TransformerMapEncoder
from .ground_nets import ConvGroundNet, PooledGroundNet, ShadowTransformer, WideGroundNet
from .ground_warp import GroundWarp, TokenFusion, WarpFusion
from .ham import HAMNeck
from .heads.ground import HeatmapHead
from .heads.occupancy import OccupancyHead, OccupancyViewHead
from .heads.pitch_camera import PitchCameraNet
from .heads.points import BEVPointHead
from .heads.pose import CameraPoseNet
from .heads.view import ViewHead
from .losses import HeatmapFocalLoss
from .necks import DilatedReducer, MergeNeck, SoftSelection, UpsampleNeck
from .stacked_homography import StackedHomography
from .weights import PretrainedBackbone
