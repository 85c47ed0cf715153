from .sample import BEVDataSample, View

__all__ = ["BEVDataSample", "View"]
