from .base import BEVDataset, SeededSampler
from .cityuhk import CityUHKDataset
from .empty_site import RandomEmptySite
from .gmvd import GMVDDataset
from .mot import MOTDataset
from .multiview import MultiviewDataset, MultiviewXDataset, RenderedDataset, TerraceDataset, WildtrackDataset
from .scene import SceneDataset
from .soccernet import SoccerNetGSRDataset, SoccerNetTrackingDataset
from .transforms import (
    LoadViews,
    PackViews,
    RandomDropViews,
    RandomFeetNoise,
    RandomViewAffine,
    RandomViewColor,
    ResampleViews,
)
from .view_images import read_view_image
