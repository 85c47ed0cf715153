"""One camera's recording, kept in several video files."""

import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..limits import MOST_SEGMENTS
from .file_names import before_missing, may_be_dates, name_precision, named_times
from .joined import Joined
from .packets import PacketIndex, list_packets
from .recording import Decoded, Recording, of_size
from .seams import NAME_PRECISION, runs_of
from .video import Video
from .wall_clock import NO_DATE, if_set, named_clock

ROOM = 2 / 3  # the least share of a video that has usually passed when the next one starts


class Segments(Recording):
    """Each file is placed by the time in its name, or else by a clock that runs on, or else after the last.

    Where two overlap, the earlier one's pictures are used. `listed` says that the user named each file.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        open_video: Callable[[Path | Joined], Video],
        listed: bool,
        zone: tzinfo | None,
    ) -> None:
        if len(paths) > MOST_SEGMENTS:
            raise InputError(f"{paths[0].parent} has over {MOST_SEGMENTS} videos. Give a part of them.")
        seconds: dict[Path, float] = {}
        indices: dict[Path, PacketIndex] = {}
        for path in paths:
            with suppress(InputError):  # which opening it reports
                indices[path] = list_packets(path)
        if moments := _start_times(paths, indices):
            self.began, since = named_clock(moments, paths, zone)
            self.named_start, seconds = if_set(self.began), dict(zip(paths, since.tolist(), strict=True))
            paths = sorted(paths, key=lambda path: (seconds[path], path))
        self._videos: list[Video] = []
        self._precision = name_precision(paths)
        gaps_after = set() if listed or moments else before_missing(paths)
        self._missing_after: Path | None = None
        starts: list[float] = []
        for run in runs_of(paths, indices, seconds if self._precision == NAME_PRECISION else {}, gaps_after):
            try:
                video = open_video(Joined(tuple(run)) if run[1:] else run[0])
            except InputError as error:
                # A recorder leaves its last file unfinished. Any other's length is needed to place the rest.
                if not (moments or run[0] == paths[-1]) or (run[-1] == paths[-1] and not self._videos):
                    raise
                logging.getLogger("bev_plugins").warning(f"{error} The other segments are used.")
                continue
            starts.append(self._place(video, seconds.get(run[0]), starts))
            self._videos.append(video)
            self._missing_after = run[-1] if run[-1] in gaps_after else None
        if tagged := self._videos[0].tagged_start:
            self.tagged_start = tagged - timedelta(seconds=starts[0])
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
        if self._missing_after and not runs_on:
            raise InputError(
                f"A segment seems to be missing after {self._missing_after}, so the later ones would run "
                "early. Put it back. If nothing is missing, list the videos under 'source'."
            )
        follows = starts[-1] + (video.start - last.start if runs_on else length)
        if named is None or abs(named - follows) < self._precision - 0.5 / max(last.rate, 1):
            return follows
        if named + video.times[-1] < starts[-1] + length:
            raise InputError(
                f"{last.source} and {video.source} cover the same time. Keep one camera's videos in a folder."
            )
        return named

    def read(self, indices: np.ndarray) -> Generator[Decoded]:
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


def _start_times(paths: Sequence[Path], indices: Mapping[Path, PacketIndex]) -> list[datetime] | None:
    """By their names. A date or count such as 23-05-04 passes for a time, but leaves the videos no room."""
    moments = named_times(paths, None, videos=True)
    precision = name_precision(paths)
    if not moments or (min(moments).date() != NO_DATE.date() and precision == NAME_PRECISION):
        return moments
    gaps, lengths = np.reshape(
        [
            ((later - start).total_seconds(), np.ptp(indices[path].span[:2]))
            for (start, path), (later, _) in pairwise(sorted(zip(moments, paths, strict=True)))
            if path in indices
        ],
        (-1, 2),
    ).T
    if 2 * np.sum(gaps + precision - NAME_PRECISION < ROOM * lengths) > len(gaps):
        return None
    if (gaps + precision < lengths).any() and may_be_dates(paths):
        raise InputError(
            f"Names like {paths[0]} may be dates, or times of videos that overlap. Write a date in full, as "
            "in 2024-01-15, or put the date before a time."
        )
    return moments
