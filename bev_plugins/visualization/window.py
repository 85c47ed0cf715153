"""Showing a picture on the screen."""

import os
import sys

import cv2
import numpy as np

from ..errors import InputError


def require_display() -> None:
    """Without one, OpenCV would abort the process."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--show needs a display. Use --show-dir to save the pictures instead.")


def show(picture: np.ndarray, seconds: float) -> None:
    """Waits that long, or for a key. With 0 it waits only for a key."""
    cv2.imshow("bev_plugins", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    cv2.waitKey(round(seconds * 1000))
