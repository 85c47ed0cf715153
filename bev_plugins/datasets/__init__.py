from . import transforms
from .base import BEVDataset
from .multiview import MultiviewDataset, MultiviewXDataset, RenderedDataset, WildtrackDataset
from .sampler import SeededSampler
from .terrace import TerraceDataset

__all__ = [
    "BEVDataset",
    "MultiviewDataset",
    "MultiviewXDataset",
    "RenderedDataset",
    "SeededSampler",
    "TerraceDataset",
    "WildtrackDataset",
    "transforms",
]
