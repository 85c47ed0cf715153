"""The picture behind an entry of `image_paths`: a file, or one image of a video or an HDF5 file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import h5py
import numpy as np

from ..errors import InputError
from ..footage.video import read_video_picture
from ..images import read_image


def read_view_image(path: str) -> np.ndarray:
    """(H, W, 3) uint8 RGB, from an image file, from "scene_006.h5#17" or from "north.mp4#frame=17".

    "0012.png#depth=12" is a 16-bit file that fills 12 bits. No file stays open, so
    forked workers share nothing.
    """
    if match := re.fullmatch(r"(.+)#frame=(\d+)", path):
        return read_video_picture(Path(match[1]), int(match[2]))
    if match := re.fullmatch(r"(.+)#depth=(\d+)", path):
        return read_image(Path(match[1]), int(match[2]))
    match = re.fullmatch(r"(.+\.h5)#(\d+)", path)
    if not match:
        return read_image(Path(path))
    with open_hdf5(Path(match[1])) as file:
        planes = file["image"][int(match[2])]
    if planes.dtype != np.uint8:
        planes = planes.round().clip(0, 255).astype(np.uint8)
    return cv2.merge(list(planes))


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Opens a file to read. Damage, wherever it shows, is an InputError."""
    try:
        with h5py.File(path, "r", locking=False) as file:  # network disks often refuse locks
            yield file
    except (OSError, KeyError, IndexError):
        raise InputError(f"{path} is not a whole HDF5 file. Copy it again, or run 'git lfs pull'.") from None
