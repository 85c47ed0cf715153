"""Opening what a scene file names."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

from ..errors import InputError
from ..footage import open_footage
from .calibrating import calibrate
from .description import read_description, require_cameras, scene_file
from .diagnosis import refuse_faults
from .scene import Scene


def read_scene(
    path: str | Path, names: Collection[str] | None = None, lenient: bool = False, checked: bool = True
) -> Scene:
    """Reads a scene file, or the scene.yaml of a folder.

    Args:
        names: Keeps only these cameras. Frames keep their numbers.
        lenient: A camera whose source cannot be opened is reported and left out, unless none is left.
        checked: Refuses what `check` calls a fault of the cameras, the ground or the timing.
    """
    description = read_description(scene_file(path))
    names = [unicodedata.normalize("NFC", name) for name in names or ()]  # as the description has them
    require_cameras(names, [entry.name for entry in description.cameras], description.path)
    try:
        footage = open_footage(
            {e.name: e.source for e in description.cameras}, description.fps, names, lenient
        )
    except InputError as error:
        raise InputError(f"{description.path}: {error}") from None
    calibrations = {
        each.name: calibrate(each.name, each.calibration, footage.sizes[each.name], description.ground)
        for each in description.cameras
        if each.name in footage.sizes
    }
    scene = Scene(description, calibrations, footage)
    if checked:
        refuse_faults(scene, has_all_cameras=len(calibrations) == len(description.cameras))
    return scene
