from .augmentation import RandomDropViews, RandomViewAffine, RandomViewColor
from .inputs import LoadViews, PackViews, ResampleViews
from .labels import RandomFeetNoise
from .paste import RandomPastePeople

__all__ = [
    "LoadViews",
    "PackViews",
    "RandomDropViews",
    "RandomFeetNoise",
    "RandomPastePeople",
    "RandomViewAffine",
    "RandomViewColor",
    "ResampleViews",
]
