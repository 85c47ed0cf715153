"""Opening what a scene file names."""

import logging
import unicodedata
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import InputError
from .addresses import Address
from .calibrating import calibrate
from .description import CameraEntry, Description, read_description, require_cameras, scene_file
from .diagnosis import refuse_faults
from .image_folder import ImageFolder
from .playback import Absences
from .recording import Recording
from .scene import Scene
from .stream import Stream, open_address
from .video import Video, open_video

Source = Recording | Stream


def read_scene(
    path: str | Path, names: Collection[str] | None = None, lenient: bool = False, checked: bool = True
) -> Scene:
    """Reads a scene file, or the scene.yaml of a folder.

    Args:
        names: Keeps only these cameras. Frames keep their numbers.
        lenient: A camera whose source cannot be opened is reported and left out, unless none is left.
        checked: Refuses the faults of cameras and timing that `check` reports, and logs its warnings.
    """
    description = read_description(scene_file(path))
    names = [unicodedata.normalize("NFC", name) for name in names or ()]  # as the description has them
    require_cameras(names, [entry.name for entry in description.cameras], description.path)
    entries = [entry for entry in description.cameras if not names or entry.name in names]
    # Cameras that were not chosen still set the clock, but none is connected to for that.
    needed = [e for e in description.cameras if e in entries or not isinstance(e.source, Address)]
    if description.fps is None and (folder := next(filter(_is_folder, needed), None)):
        raise InputError(
            f"{description.path}: camera '{folder.name}' is a folder of images. Add their 'fps'."
        )
    with ThreadPoolExecutor(len(needed)) as pool:
        opened = {e.name: pool.submit(_open, e, description.fps) for e in needed}
    results = {name: future.result() for name, future in opened.items()}
    sources = {name: each for name, each in results.items() if not isinstance(each, InputError)}
    entries, failed = [e for e in entries if e.name in sources], [e for e in entries if e.name not in sources]
    absences = Absences()
    for entry in failed:
        message = f"of {description.path}: {results[entry.name]}"
        if not (lenient and entries):
            raise InputError(f"Camera '{entry.name}' {message}")
        absences.report(entry.name, message)
    _check_streams(description, entries, sources)
    ground, chosen = description.ground, {entry.name: sources[entry.name] for entry in entries}
    calibrations = {e.name: calibrate(e.name, e.calibration, sources[e.name].size, ground) for e in entries}
    scene = Scene(description, calibrations, chosen, _fps(description, sources), absences)
    if checked:
        refuse_faults(scene, has_all_cameras=len(entries) == len(description.cameras))
    return scene


def _is_folder(entry: CameraEntry) -> bool:
    return isinstance(entry.source, Path) and entry.source.is_dir()


def _open(entry: CameraEntry, fps: float | None) -> Source | InputError:
    try:
        if isinstance(entry.source, Address):
            return open_address(entry.source)
        if fps and _is_folder(entry):
            return ImageFolder(entry.source, fps)
        if entry.source.is_file():
            return open_video(entry.source)
    except InputError as error:
        return error
    return InputError(f"{entry.source} is missing. A source's path starts at the scene file's folder.")


def _check_streams(
    description: Description, entries: list[CameraEntry], sources: Mapping[str, Source]
) -> None:
    live = [entry for entry in entries if isinstance(sources[entry.name], Stream)]
    if live and (len(live) < len(entries) or any(entry.offset for entry in live)):
        raise InputError(
            f"{description.path}: camera '{live[0].name}' is live, so every camera must be, with no offset. "
            "Give streams alone, or recordings alone."
        )


def _fps(description: Description, sources: Mapping[str, Source]) -> float:
    """The stated rate if any camera needs one, and else that of the fastest."""
    fastest = max(source.rate for source in sources.values())
    if description.fps is None:
        return fastest
    if not all(isinstance(source, Video) for source in sources.values()):
        return description.fps
    if abs(description.fps / fastest - 1) > 0.01:
        logging.getLogger("bev_plugins").warning(
            f"{description.path}: 'fps' is for folders of images. "
            f"Frames count at the videos' rate, {fastest:g} a second."
        )
    return fastest
