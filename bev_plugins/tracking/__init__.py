"""Linking positions over time. Needs only NumPy and SciPy."""

from .tracker import UNCONFIRMED, PointTracker

__all__ = ["UNCONFIRMED", "PointTracker"]
