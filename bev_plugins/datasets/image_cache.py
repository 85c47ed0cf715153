"""Decoded training images, kept in memory that a loader's forked workers share."""

import math
import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from .view_images import read_view_image

MEMORY_SHARE = 0.25
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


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
    memory = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE if hasattr(os, "sysconf") else 0
    processes = int(os.environ.get("LOCAL_WORLD_SIZE") or os.environ.get("WORLD_SIZE") or 1)
    share = int(MEMORY_SHARE * min([memory, *_job_limits()]) / processes)
    return max(share - sum(cache._images.nbytes for cache in _LIVING), 0)


def _job_limits() -> Iterator[int]:
    """Bytes, from the control groups around this process: those of a container, or of a Slurm job."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            for path in (
                CGROUPS / folder / "memory.max",
                CGROUPS / "memory" / folder / "memory.limit_in_bytes",
            ):
                if path.exists() and (limit := path.read_text().strip()).isdecimal():
                    yield int(limit)


def _shared(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    return np.ndarray(shape, dtype, mmap.mmap(-1, 1 + math.prod(shape) * np.dtype(dtype).itemsize))
