"""Camera health: which pictures are fit to locate people in. It needs no torch."""

from .locator import MonitoredLocator

__all__ = ["MonitoredLocator"]
