"""From each camera's files or address to `Footage`."""

import logging
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import partial
from pathlib import Path
from statistics import median_low

from ..errors import InputError
from ..images import IMAGE_SUFFIXES
from .addresses import Address
from .events import CameraEvent, log_event
from .file_names import main_series
from .image_folder import ImageFolder
from .joined import Joined
from .playback import Footage
from .recording import Recording
from .segments import Segments
from .stream import FINISHED, Stream, open_address
from .video import Video, open_video
from .wall_clock import aware, named_offsets, zone_of_names

LIVE_RATE = 25.0  # at which frames count in a live scene that states no rate
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".asf", ".wmv", ".ogv", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ps", ".vob", ".dav"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
}


@dataclass(frozen=True)
class Source:
    """Where a camera's pictures are: at an address, in one video or folder, or in several videos in order.

    `offset` is the seconds to add to the camera's own time.
    """

    location: Address | tuple[Path, ...]
    offset: float = 0.0


def open_footage(
    sources: Mapping[str, Source],
    fps: float | None = None,
    names: Collection[str] | None = None,
    lenient: bool = False,
    start: datetime | None = None,
) -> Footage:
    """Opens each camera's source, by name.

    Args:
        fps: The rate of numbered images, and of streams.
        names: Keeps only these cameras. Frames keep their numbers.
        lenient: A camera that cannot be opened is reported and left out, where the others can do without it.
            A live one joins when it can.
        start: The wall-clock time of the recordings' second 0, in place of what their files say.
    """
    chosen = [name for name in sources if not names or name in names]
    _refuse_repeats(sources)
    for name in chosen:
        _require_files(name, sources[name])
    # Cameras that were not chosen still set the clock, but none is connected to for that.
    needed = [name for name, each in sources.items() if name in chosen or isinstance(each.location, tuple)]
    with ThreadPoolExecutor(len(needed)) as pool:
        attempt = partial(_try_open, fps=fps, zone=zone_of_names(start))
        results = dict(zip(needed, pool.map(attempt, map(sources.get, needed)), strict=True))
    if lenient:
        results |= _awaited(sources, results)
    opened = {name: each for name, each in results.items() if not isinstance(each, InputError)}
    lost = {name: each for name, each in results.items() if name not in opened}
    kept = {name: opened[name] for name in chosen if name in opened}
    recordings = {name: each for name, each in opened.items() if isinstance(each, Recording)}
    beginnings = named_offsets(
        {name: (each.began, each.times[-1]) for name, each in recordings.items() if each.began}
    )

    left_out = []
    for name, error in lost.items():
        if name in chosen and not (lenient and kept):
            raise InputError(f"Camera '{name}': {error}")
        if kept.keys() & recordings.keys() and (beginnings or not fps):
            way_on = "" if beginnings else ", or state the fastest camera's rate as 'fps' to go on without it"
            raise InputError(
                f"Camera '{name}' may set the clock of the frames: {error} Or remove it{way_on}."
            )
        if name in chosen:
            left_out.append(log_event(CameraEvent(0.0, name, "lost", f"It is left out: {error}")))
    live = [name for name in kept if name not in recordings]
    if live and (len(live) < len(kept) or any(sources[name].offset for name in live)):
        raise InputError(
            f"Camera '{live[0]}' is live, so every camera must be, with no offset. Give streams alone, or "
            "recordings alone."
        )
    if live:
        return Footage(kept, {}, fps or LIVE_RATE)
    offsets = {name: sources[name].offset + beginnings.get(name, 0.0) for name in recordings}
    start = aware(start) if start else _start(recordings, offsets, sources)
    return Footage(kept, offsets, _rate(list(recordings.values()), fps, bool(lost)), start, left_out)


def _awaited(
    sources: Mapping[str, Source], results: Mapping[str, Recording | Stream | InputError]
) -> dict[str, Stream]:
    """The cameras that are down, if the scene is live. A playlist is marked as ended while its camera is."""
    addresses = {name: place for name in results if isinstance(place := sources[name].location, Address)}
    down = {name: str(each) for name, each in results.items() if isinstance(each, InputError)}
    if any(isinstance(each, Stream) for each in results.values()):
        ended = (
            name for name in addresses if addresses[name].is_playlist and isinstance(results[name], Video)
        )
        down |= dict.fromkeys(ended, FINISHED)
    if any(
        name not in addresses or (isinstance(results[name], Video) and name not in down) for name in results
    ):
        return {}
    return {name: Stream(addresses[name], problem=problem) for name, problem in down.items()}


def _start(
    recordings: Mapping[str, Recording], offsets: Mapping[str, float], sources: Mapping[str, Source]
) -> datetime | None:
    """By metadata, or else by names. It is the middle one of the cameras that needed the least offset."""
    for kind in ("tagged_start", "named_start"):
        if known := {name: start for name, each in recordings.items() if (start := getattr(each, kind))}:
            least = min(abs(sources[name].offset) for name in known)
            trusted = (name for name in known if abs(sources[name].offset) == least)
            return median_low(known[name] - timedelta(seconds=offsets[name]) for name in trusted)
    return None


def _refuse_repeats(sources: Mapping[str, Source]) -> None:
    owners: dict[object, str] = {}
    for name, source in sources.items():
        places = (
            [source.location.url] if isinstance(source.location, Address) else map(_identity, source.location)
        )
        for place in places:
            if place in owners:
                who = (
                    f"Cameras '{owners[place]}' and '{name}' have"
                    if owners[place] != name
                    else f"Camera '{name}' has"
                )
                raise InputError(f"{who} the same source twice. Give each camera its own footage, once.")
            owners[place] = name


def _identity(path: Path) -> object:
    """The same for any two paths that lead to one file."""
    status = path.stat() if path.exists() else None
    return (status.st_dev, status.st_ino) if status and status.st_ino else path.resolve()


def _require_files(name: str, source: Source) -> None:
    for path in source.location if isinstance(source.location, tuple) else ():
        if not path.exists():
            raise InputError(f"Camera '{name}': {path} is missing. Correct the path.")


def _try_open(source: Source, fps: float | None, zone: tzinfo | None) -> Recording | Stream | InputError:
    try:
        if isinstance(source.location, Address):
            return open_address(source.location)
        paths = [file for path in source.location for file in (_files_in(path) if path.is_dir() else [path])]
        if source.location[0].is_dir() and all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths):
            if len(source.location) > 1:
                raise InputError("its source lists several folders of images. Put the images in one.")
            return ImageFolder(paths, fps, zone)
        if len(paths) == 1 and source.location[0] == paths[0]:
            return _timed_video(paths[0], fps)
        return Segments(paths, partial(_timed_video, fps=fps), tuple(paths) == source.location, zone)
    except InputError as error:
        return error


def _files_in(folder: Path) -> list[Path]:
    """Its numbered images, or its videos in order. A video may have a thumbnail or two."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    videos = [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES]
    images = [p for p in paths if p.suffix.lower() in IMAGE_SUFFIXES and any(map(str.isdecimal, p.stem))]
    if not images and not videos:
        raise InputError(f"{folder} has no videos and no numbered images. Name images like 0012.jpg.")
    return images if len(images) > 2 * len(videos) else main_series(videos, strays=False)


def _timed_video(path: Path | Joined, fps: float | None) -> Video:
    video = open_video(path)
    if video.has_clock:
        return video
    if not fps:
        raise InputError(f"{path} has no timestamps, and states no rate. Add its 'fps'.")
    return video.at_rate(fps)


def _rate(opened: Sequence[Recording], fps: float | None, some_lost: bool) -> float:
    """The stated rate if any camera needs one, and else that of the fastest."""
    fastest = max(each.rate for each in opened)
    if fps is None:
        return fastest
    if any(isinstance(each, ImageFolder) and not each.began for each in opened):
        return fps
    if some_lost and fps > 1.01 * fastest:
        return fps
    if abs(fps / fastest - 1) > 0.01:
        logging.getLogger("bev_plugins").warning(
            f"'fps' is {fps:g}, but the footage has its own clock. Frames count at {fastest:g} a second."
        )
    return fastest
