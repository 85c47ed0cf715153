"""A folder of images whose names give their frame numbers."""

import re
from collections.abc import Generator
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..images import IMAGE_SUFFIXES, read_image
from .recording import Picture, Recording, checked_size, of_size

LAST_FRAME = 10**9  # beyond it, a number is a date or a clock's reading
# As in 20240102_115959. A count that starts after a date looks the same until its 60th frame.
DATE_AND_TIME = re.compile(r"20\d\d\D?[01]\d\D?[0-3]\d\D(?!0000)[0-2]\d(\D?[0-5]\d){2}\.\w+$")


class ImageFolder(Recording):
    def __init__(self, folder: Path, fps: float) -> None:
        files = _frame_files(folder)
        self.folder, self.rate = folder, fps
        self._names = [files[frame] for frame in sorted(files)]
        self.times = np.array(sorted(files)) / fps
        for name in self._names:
            if isinstance(image := self._image(name), np.ndarray):
                self.size = checked_size(image.shape, folder)
                return
        raise InputError(f"No image in {folder} is readable. Copy them again.")

    def read(self, indices: np.ndarray) -> Generator[Picture, None, None]:
        for index in indices:
            image = self._image(self._names[index])
            yield image if isinstance(image, InputError) else of_size(image, self.size, self.entry(index))

    def entry(self, index: int) -> str:
        return str(self.folder / self._names[index])

    def _image(self, name: str) -> Picture:
        try:
            return read_image(self.folder / name)
        except InputError as error:
            return error


def _frame_files(folder: Path) -> dict[int, str]:
    """File names by frame: the one number that changes from name to name, as in cam2_0012_rgb.jpg."""
    series: dict[tuple[str, ...], list[tuple[str, list[int]]]] = {}
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    for path in paths:
        parts = re.split(r"(\d+)", path.stem.lower())
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and len(parts) > 1:
            series.setdefault(tuple(parts[::2]), []).append((path.name, list(map(int, parts[1::2]))))
    if not series:
        raise InputError(f"{folder} has no numbered images. Name them like 0012.jpg or frame_0012.jpg.")
    # A few others, such as "0012 copy.jpg", are strays.
    files, *others = sorted(series.values(), key=len, reverse=True)
    if others and 2 * len(others[0]) > len(files):
        raise InputError(
            f"{folder} holds two series, of {files[0][0]} and of {others[0][0][0]}. Give each its own folder."
        )
    names, numbers = zip(*files, strict=True)
    changing = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    frames = changing[0] if changing else [each[-1] for each in numbers]
    if len(changing) > 1 or max(frames) > LAST_FRAME or all(map(DATE_AND_TIME.search, names)):
        raise InputError(
            f"Names like {folder / names[-1]} give no frame number: they hold a date, a time or several "
            "cameras. Keep one camera in a folder, and number its images like 0012.jpg."
        )
    found: dict[int, str] = {}
    for frame, name in zip(frames, names, strict=True):
        if found.setdefault(frame, name) != name:
            raise InputError(f"{folder / found[frame]} and {name} are the same frame. Remove one.")
    return found
