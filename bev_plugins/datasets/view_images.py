"""The images behind `image_paths`, and a cache of them that a loader's forked workers share."""

import math
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

import cv2
import h5py
import numpy as np

from ..errors import InputError
from ..footage.video import read_video_picture
from ..images import read_image
from ..memory import memory_limit

MEMORY_SHARE = 0.25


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
    except OSError, KeyError, IndexError:
        raise InputError(f"{path} is not a whole HDF5 file. Copy it again, or run 'git lfs pull'.") from None


class ImageCache:
    """A slot for each of the first `paths` that fit into `budget` bytes, if each had `pixels` pixels.

    A slot takes memory only once it is filled. Workers that race for one write the same bytes.
    """

    def __init__(self, paths: Iterable[str] = (), pixels: int = 1, budget: int = 0) -> None:
        self._slots = dict(zip(dict.fromkeys(paths), range(budget // (3 * pixels)), strict=False))
        self._sizes = _shared((len(self._slots), 2), np.int32)
        self._images = _shared((len(self._slots), 3 * pixels), np.uint8)
        _LIVING.add(self)

    def read(self, path: str) -> np.ndarray:
        """As `read_view_image` gives it."""
        slot = self._slots.get(path)
        if slot is not None and self._sizes[slot].all():
            height, width = self._sizes[slot]
            return self._images[slot, : 3 * height * width].reshape(height, width, 3).copy()
        image = read_view_image(path)
        if slot is not None and image.size <= self._images.shape[1]:
            self._images[slot, : image.size] = image.ravel()
            self._sizes[slot] = image.shape[:2]  # last, since it marks the slot as filled
        return image

    def __reduce__(self) -> tuple[Any, ...]:
        return ImageCache, ()  # a copy, or a worker that is not forked, goes without


_LIVING: WeakSet[ImageCache] = WeakSet()


def default_budget() -> int:
    """Bytes: this process's part of a quarter of the memory, less what its other caches may take."""
    processes = int(os.environ.get("LOCAL_WORLD_SIZE") or os.environ.get("WORLD_SIZE") or 1)
    share = int(MEMORY_SHARE * memory_limit() / processes)
    return max(share - sum(cache._images.nbytes for cache in _LIVING), 0)


def _shared(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    return np.ndarray(shape, dtype, mmap.mmap(-1, 1 + math.prod(shape) * np.dtype(dtype).itemsize))
