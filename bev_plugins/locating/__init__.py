"""From an instant's pictures to people on the ground, by a trained model or by a public detector."""

from .locator import Locator

__all__ = ["Locator"]
