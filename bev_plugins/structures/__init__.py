from ..geometry import View
from .sample import BEVDataSample

__all__ = ["BEVDataSample", "View"]
