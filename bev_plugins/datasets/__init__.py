from . import transforms
from .base import BEVDataset
from .mot import MOTDataset
from .multiview import MultiviewDataset, MultiviewXDataset, RenderedDataset, WildtrackDataset
from .sampler import SeededSampler
from .terrace import TerraceDataset

__all__ = [
    "BEVDataset",
    "MOTDataset",
    "MultiviewDataset",
    "MultiviewXDataset",
    "RenderedDataset",
    "SeededSampler",
    "TerraceDataset",
    "WildtrackDataset",
    "transforms",
]
