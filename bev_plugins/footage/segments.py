"""One camera's recording, kept in several video files."""

import logging
from collections.abc import Callable, Generator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..limits import MOST_SEGMENTS
from .file_names import before_missing, named_times
from .recording import Decoded, Recording, of_size
from .video import Video
from .wall_clock import named_start

NAME_PRECISION = 1.0  # seconds


class Segments(Recording):
    """Each file is placed by the time in its name, or else by a clock that runs on, or else after the last.

    Where two overlap, the earlier one's pictures are used. `listed` says that the user named each file.
    """

    def __init__(self, paths: Sequence[Path], open_video: Callable[[Path], Video], listed: bool) -> None:
        if len(paths) > MOST_SEGMENTS:
            raise InputError(f"{paths[0].parent} has over {MOST_SEGMENTS} videos. Give a part of them.")
        moments = named_times(paths, None, videos=True)
        self.began = min(moments) if moments else None
        self._videos: list[Video] = []
        self._before_missing = set() if listed or moments else before_missing(paths)
        starts: list[float] = []
        for moment, path in sorted(zip(moments, paths, strict=True)) if moments else enumerate(paths):
            try:
                video = open_video(path)
            except InputError as error:
                # A recorder leaves its last file unfinished. Any other's length is needed to place the rest.
                if not (moments or path == paths[-1]) or (path == paths[-1] and not self._videos):
                    raise
                logging.getLogger("bev_plugins").warning(f"{error} The other segments are used.")
                continue
            named = (
                (moment - self.began).total_seconds() if self.began and isinstance(moment, datetime) else None
            )
            starts.append(self._place(video, named, starts))
            self._videos.append(video)
        if tagged := self._videos[0].tagged_start:
            self.tagged_start = tagged - timedelta(seconds=starts[0])
        self.named_start = named_start(self.began, paths[0])
        self.size, self.rate = self._videos[0].size, max(video.rate for video in self._videos)
        times = np.concatenate(
            [video.times + start for video, start in zip(self._videos, starts, strict=True)]
        )
        self._firsts = np.cumsum([0, *(len(video.times) for video in self._videos)])
        self._kept = np.flatnonzero(
            times >= np.r_[-np.inf, np.maximum.accumulate(times)[:-1] + 0.5 / self.rate]
        )
        self.times = times[self._kept]

    def _place(self, video: Video, named: float | None, starts: Sequence[float]) -> float:
        """The second of the whole recording at which that video's own second 0 is."""
        if not starts:
            return named or 0.0
        last = self._videos[-1]
        length = last.times[-1] + 1 / last.rate
        runs_on = video.start - last.start > length - 0.5 / last.rate
        if last.source in self._before_missing and not runs_on:
            raise InputError(
                f"A segment seems to be missing after {last.source}, so the later ones would run early. Put "
                "it back. If nothing is missing, list the videos under 'source'."
            )
        follows = starts[-1] + (video.start - last.start if runs_on else length)
        if named is None or abs(named - follows) < NAME_PRECISION - 0.5 / max(last.rate, 1):
            return follows
        if named + video.times[-1] < starts[-1] + length:
            raise InputError(
                f"{last.source} and {video.source} cover the same time. Keep one camera's videos in a folder."
            )
        return named

    def read(self, indices: np.ndarray) -> Generator[Decoded, None, None]:
        kept = self._kept[indices]
        parts = np.split(kept, np.searchsorted(kept, self._firsts[1:-1]))
        for video, first, part in zip(self._videos, self._firsts, parts, strict=False):
            for picture in video.read(part - first):
                yield (
                    picture if isinstance(picture, InputError) else of_size(picture, self.size, video.source)
                )

    def entry(self, index: int) -> str:
        segment = np.searchsorted(self._firsts, self._kept[index], "right") - 1
        return self._videos[segment].entry(self._kept[index] - self._firsts[segment])
