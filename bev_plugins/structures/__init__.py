from .sample import BEVDataSample

__all__ = ["BEVDataSample"]
