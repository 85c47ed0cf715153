"""Which of a camera's video files take up the stream where the one before left off."""

from collections.abc import Container, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from .clock import SCATTER
from .joined import Joined, can_join
from .packets import PacketIndex
from .thumbnails import INNER, thumbnail
from .video import open_video

NAME_PRECISION = 1.0  # seconds
SEAM = 8  # pictures by which the timestamps of one stream may part or overlap where it was split
GHOST_LEVELS, GHOST_PIXELS = 24, 8  # of a thumbnail; a keyframe changes less by sharpening the picture


def _keeps_keyframe_interval(last: PacketIndex, index: PacketIndex, usual: range | None) -> bool:
    """Most clips from different moments do not, which saves decoding them."""
    if not (usual and len(last.true_keys) and len(index.true_keys)):
        return True
    return int(len(last.stamps) - last.true_keys[-1] + index.true_keys[0]) in usual


def _keyframes_run_on(indices: Sequence[PacketIndex]) -> bool:
    """Whether they keep one interval across most seams between the files, and so not by chance."""
    firsts = np.cumsum([0, *(len(index.stamps) for index in indices)])
    keys = np.concatenate(
        [[], *(each.true_keys + first for each, first in zip(indices, firsts, strict=False))]
    )
    across = np.diff(keys)[np.diff(np.searchsorted(firsts, keys, "right")) > 0]
    return len(across) > 1 and 2 * np.bincount(across.astype(int)).max() > len(across)


def _leaves_ghosts(run: Sequence[Path], path: Path, indices: Mapping[Path, PacketIndex]) -> bool:
    """Whether a file's first keyframe corrects the pictures that are built on the run before it."""
    keyed = [place for place, each in enumerate(run) if each in indices and len(indices[each].true_keys)]
    if not (keyed and len(keys := indices[path].true_keys) and can_join(run[-1], path)):
        return False
    try:
        video = open_video(Joined((*run[keyed[-1] :], path)))
    except InputError:
        return True
    key = len(video.times) - len(indices[path].stamps) + keys[0]
    near = np.arange(max(key - 2 * SCATTER, 0), min(key + 2 * SCATTER, len(video.times)))
    small = {
        number: thumbnail(picture)[INNER].astype(int)
        for number, picture in zip(near, video.read(near), strict=True)
        if not isinstance(picture, InputError)
    }
    if len(small) < 3:
        return False
    *_, (second, _), (largest, at) = sorted(
        (int((abs(small[b] - small[a]) > GHOST_LEVELS).sum()), b) for a, b in pairwise(small)
    )
    return bool(key <= at <= key + SCATTER and largest > 1.5 * second + GHOST_PIXELS)


def runs_of(
    paths: Sequence[Path],
    indices: Mapping[Path, PacketIndex],
    named: Mapping[Path, float],
    gaps_after: Container[Path],
) -> list[list[Path]]:
    """The files in runs that must be decoded as one: each takes up the stream where the last left off."""
    intervals = [int(each) for index in indices.values() for each in np.diff(index.true_keys)]
    is_regular = len(intervals) > 1 and np.ptp(intervals) <= 2 * SCATTER
    usual = range(min(intervals), max(intervals) + 1) if is_regular else None
    # A recorder that splits between keyframes may also split the last picture before one.
    splits_anywhere = any(indices[path].is_cut for path in paths[1:] if path in indices)
    is_one_stream = _keyframes_run_on([indices[path] for path in paths if path in indices])
    runs, length = [[paths[0]]], 0.0
    for before, path in pairwise(paths):
        first, last, index = map(indices.get, (runs[-1][0], before, path))
        if last and index:
            (began, ended, step), begins = last.span, index.span[0]
            runs_on, restarts = abs(begins - ended) <= SEAM * step, begins <= began + SEAM * step
            resumes = restarts and index.is_cut and len({last.own_rate, index.own_rate} - {0}) < 2
            joins = (runs_on and splits_anywhere) or resumes
            if joins and not (named or runs_on):
                joins = _keeps_keyframe_interval(last, index, usual)
                joins = joins and (is_one_stream or not _leaves_ghosts(runs[-1], path, indices))
            length += ended - began
            joins &= not named or abs(named[path] - named[runs[-1][0]] - length) < NAME_PRECISION
        else:  # a piece of a stream may not even open without the piece before
            joins = bool(splits_anywhere and first and first.is_stream and not named and path.stat().st_size)
        if joins and can_join(before, path) and before not in gaps_after:
            runs[-1].append(path)
        else:
            runs.append([path])
            length = 0.0
    return runs
