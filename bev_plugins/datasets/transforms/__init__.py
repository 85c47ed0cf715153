from .augmentation import RandomDropViews, RandomViewAffine, RandomViewColor
from .inputs import LoadViews, PackViews, ResampleViews
from .labels import RandomFeetNoise

__all__ = [
    "LoadViews",
    "PackViews",
    "RandomDropViews",
    "RandomFeetNoise",
    "RandomViewAffine",
    "RandomViewColor",
    "ResampleViews",
]
