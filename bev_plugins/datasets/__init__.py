from . import transforms
from .base import BEVDataset
from .cityuhk import CityUHKDataset
from .mot import MOTDataset
from .multiview import MultiviewDataset, MultiviewXDataset, RenderedDataset, WildtrackDataset
from .sampler import SeededSampler
from .scene import SceneDataset
from .soccernet import SoccerNetGSRDataset, SoccerNetTrackingDataset
from .terrace import TerraceDataset
from .view_images import read_view_image

__all__ = [
    "BEVDataset",
    "CityUHKDataset",
    "MOTDataset",
    "MultiviewDataset",
    "MultiviewXDataset",
    "RenderedDataset",
    "SceneDataset",
    "SeededSampler",
    "SoccerNetGSRDataset",
    "SoccerNetTrackingDataset",
    "TerraceDataset",
    "WildtrackDataset",
    "read_view_image",
    "transforms",
]
