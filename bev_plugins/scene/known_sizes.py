"""The sizes for which a run calibrated its live cameras.

A run that carries on needs them: a camera's resolution may have changed since, and point pairs do not say
which one they were picked in.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..files import write_text
from ..footage.framing import Way
from .camera_entry import CameraEntry


class KnownSize(BaseModel):
    """`ways` has each other (H, W) that the camera's view was found in, as `Framing` names it."""

    calibration: str  # a digest. Another calibration is for whatever size the camera has then
    size: tuple[int, int]
    ways: list[tuple[tuple[int, int], Way]]


KnownSizes = dict[str, KnownSize]  # by camera
_FILE = TypeAdapter(KnownSizes)


def calibration_digest(entry: CameraEntry) -> str:
    digest = hashlib.sha256(str(entry.calibrated_size).encode())
    for path in (entry.points,) if entry.points else entry.calibration or ():
        with suppress(OSError):  # which reading the calibration reports
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def load_known_sizes(path: Path) -> KnownSizes:
    """None are known if the file is missing or damaged."""
    with suppress(OSError, ValidationError):
        return _FILE.validate_json(path.read_bytes())
    return {}


def save_known_sizes(path: Path, sizes: KnownSizes) -> None:
    if sizes != load_known_sizes(path):
        write_text(path, _FILE.dump_json(sizes).decode(), durably=True)
