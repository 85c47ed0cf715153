from .augmentation import RandomDropViews, RandomViewAffine, RandomViewColor
from .inputs import LoadViews, PackViews, ResampleViews

__all__ = [
    "LoadViews",
    "PackViews",
    "RandomDropViews",
    "RandomViewAffine",
    "RandomViewColor",
    "ResampleViews",
]
