"""A folder of images whose names give their frame numbers, or the times at which they were taken."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..images import depth_of, read_image, read_levels
from .file_names import frame_numbers, main_series, named_times
from .recording import Decoded, Recording, checked_size, depth_samples, of_size
from .wall_clock import if_set, named_clock

SHORTEST_INTERVAL = 0.004  # seconds; a "fraction of a second" that grows by less is a count


class ImageFolder(Recording):
    """`fps` is the rate at which the numbers in the names count. Names that give times need none."""

    def __init__(self, paths: Sequence[Path], fps: float | None, zone: tzinfo | None = None) -> None:
        paths, folder = main_series(paths), paths[0].parent
        if moments := named_times(paths, fps):
            self.began, times = named_clock(moments, paths, zone)
            self.named_start, order = if_set(self.began), np.argsort(times, kind="stable")
            self.times, self.rate = _clock(times[order], fps or 0)
        elif (frames := frame_numbers(paths)) and fps:
            order, self.times, self.rate = np.argsort(frames), np.sort(frames) / fps, fps
        else:
            raise InputError(
                f"{folder} is a folder of numbered images. Add their 'fps'. If the numbers are times of day, "
                "put the date before them."
            )
        self._folder, self._names = folder, [paths[index].name for index in order]
        if (first := next(self._readable(range(len(paths))), None)) is None:
            raise InputError(f"No image in {folder} is readable. Copy them again.")
        self.size, self._depth = checked_size(first.shape, folder), None
        if first.dtype != np.uint8:
            self._depth = max(map(depth_of, [first, *self._readable(depth_samples(len(paths)))]))

    @cached_property
    def reach(self) -> float:
        return super().reach if self.began else 0.0

    def read(self, indices: np.ndarray) -> Generator[Decoded]:
        for index in indices:
            path = self._folder / self._names[index]
            try:
                yield of_size(read_image(path, self._depth), self.size, path)
            except InputError as error:
                yield error

    def entry(self, index: int) -> str:
        return str(self._folder / self._names[index]) + (f"#depth={self._depth}" if self._depth else "")

    def _readable(self, indices: Sequence[int]) -> Generator[np.ndarray]:
        for index in indices:
            with suppress(InputError):
                yield read_levels(self._folder / self._names[index])


def _clock(times: np.ndarray, fps: float) -> tuple[np.ndarray, float]:
    """Seconds and a rate, from the ascending times in the names. Those of one second share it evenly."""
    gaps = np.diff(times)
    if len(gaps) and np.mean((gaps > 0) & (gaps < SHORTEST_INTERVAL)) > 0.25:
        times = np.floor(times + SHORTEST_INTERVAL)
    if (times % 1).any():
        shortest = gaps[gaps >= SHORTEST_INTERVAL].min(initial=1.0)
        return times, max(round(1 / shortest, 3), fps)
    _, firsts, counts = np.unique(times, return_index=True, return_counts=True)
    rate = max(float(counts.max()), fps)
    places = np.arange(len(times)) - firsts.repeat(counts)
    return times + np.floor(places / counts.repeat(counts) * counts.max()) / counts.max(), rate
