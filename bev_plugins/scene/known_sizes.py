"""The sizes for which a run calibrated its live cameras.

A run that carries on needs them: a camera's resolution may have changed since, and point pairs do not say
which one they were picked in.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..errors import InputError
from ..files import write_text
from ..footage.framing import Way
from ..geometry import Ground
from .camera_entry import CameraEntry


class KnownSize(BaseModel):
    """`ways` has each other (H, W) that the camera's view was found in, as `Framing` names it."""

    fingerprint: str | None = None  # of the camera at that size. Older folders have none
    size: tuple[int, int]
    ways: list[tuple[tuple[int, int], Way]]

    def holds_for(self, entry: CameraEntry, ground: Ground) -> bool:
        """Another calibration is for whatever size the camera has by then."""
        with suppress(InputError):
            camera = entry.calibrate(self.size, ground).checked_camera()
            return self.fingerprint in (None, camera.fingerprint)
        return False


KnownSizes = dict[str, KnownSize]  # by camera
_FILE = TypeAdapter(KnownSizes)


def load_known_sizes(path: Path) -> KnownSizes:
    """None are known if the file is missing or damaged."""
    with suppress(OSError, ValidationError):
        return _FILE.validate_json(path.read_bytes())
    return {}


def save_known_sizes(path: Path, sizes: KnownSizes) -> None:
    if sizes != load_known_sizes(path):
        write_text(path, _FILE.dump_json(sizes).decode(), durably=True)
