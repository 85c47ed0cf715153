"""What a scene file says, before any footage is opened. docs/scene.md is the reference."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from shapely import LinearRing

from ..errors import InputError, did_you_mean
from ..footage import Address, Source
from ..footage.addresses import SCHEMES
from ..geometry import Ground
from ..limits import FRAME_RATES, GROUND_SIDES, MOST_CAMERAS
from .calibrating import CALIBRATION_KEYS, CalibrationEntry, read_calibration_keys
from .document import Value

FORMAT_VERSION = 1
DEFAULT_SCENE, DEFAULT_LABELS = "scene.yaml", "people.csv"
LONGEST_OFFSET = 1e7  # seconds
# An address that has lost its scheme: it has a port, a user or a query, or starts with a host's name.
NO_PLAIN_PATH = re.compile(r"(?<!^[a-zA-Z]):|[@=?&]|^/*[^./\\~][^/\\]*\.[^/\\]+[/\\]")


@dataclass(frozen=True)
class CameraEntry:
    name: str
    source: Source
    calibration: CalibrationEntry


@dataclass(frozen=True, eq=False)
class Description:
    path: Path
    ground: Ground
    fps: float | None
    labels: Path
    zones: dict[str, np.ndarray]
    cameras: tuple[CameraEntry, ...]  # sorted by name
    tracker: dict[str, float]


def scene_file(path: str | Path) -> Path:
    """The file itself, or a folder's scene.yaml."""
    path = Path(path).expanduser()
    return path / DEFAULT_SCENE if path.is_dir() else path


def require_cameras(names: Iterable[str], known: Collection[str], owner: object) -> None:
    """Refuses a name that is not among those of `owner`."""
    for name in names:
        if name not in known:
            hint = did_you_mean(str(name), known) or did_you_mean(str(name).upper(), known)
            raise InputError(f"{owner} has no camera '{name}', only {', '.join(known)}.{hint}")


def read_description(path: Path) -> Description:
    document = Value.read(path)
    version = {key.lower(): value for key, value in document.named("A scene").items()}.get("version")
    if version and version.number("version") != FORMAT_VERSION:
        raise version.refusal(f"only version {FORMAT_VERSION} can be read. Upgrade bev-plugins.")
    fields = document.fields(
        "A scene", ["ground", "cameras"], ["fps", "labels", "zones", "tracker", "version"]
    )
    ground = _ground(fields["ground"])
    labels = (
        fields["labels"].path("labels") if "labels" in fields else path.absolute().parent / DEFAULT_LABELS
    )
    zones = fields["zones"].named("zones") if "zones" in fields else {}
    return Description(
        path,
        ground,
        _fps(fields["fps"]) if "fps" in fields else None,
        labels,
        {name: _zone(name, value, ground) for name, value in zones.items()},
        _cameras(fields["cameras"]),
        _tracker(fields["tracker"]) if "tracker" in fields else {},
    )


def _tracker(value: Value) -> dict[str, float]:
    fields = value.fields("tracker", [], ["noise", "speed", "agility", "survival", "confirmation"])
    settings = {key: each.number(key) for key, each in fields.items()}
    for key, number in settings.items():
        if number < 0 or (number == 0 and key != "confirmation"):
            raise fields[key].refusal(f"{key} must be positive.")
    return settings


def _ground(value: Value) -> Ground:
    sides = {}
    for axis, side in value.fields("ground", ["x", "y"]).items():
        low, high = sides[axis] = side.pair(f"ground {axis}")
        if low >= high:
            raise side.refusal(f"ground {axis} runs from {low:g} to {high:g}. Write the lower number first.")
        if not GROUND_SIDES[0] <= high - low <= GROUND_SIDES[1]:
            likely = "millimetres or centimetres" if high - low > GROUND_SIDES[1] else "degrees or kilometres"
            raise side.refusal(
                f"the ground is {high - low:g} m along {axis}, and the limits are {GROUND_SIDES[0]:g} to "
                f"{GROUND_SIDES[1]:g} m. Is it in {likely}? Write it in metres."
            )
    return Ground(**sides)


def _fps(value: Value) -> float:
    above, slash, below = value.text("fps").partition("/")
    is_ratio = slash and above.isdecimal() and below.isdecimal() and float(below)
    fps = float(above) / float(below) if is_ratio else value.number("fps")
    if not FRAME_RATES[0] <= fps <= FRAME_RATES[1]:
        raise value.refusal(
            f"fps is {fps:g}. Make it {FRAME_RATES[0]:g} to {FRAME_RATES[1]:g} frames a second."
        )
    return fps


def _zone(name: str, value: Value, ground: Ground) -> np.ndarray:
    corners = np.array(
        [corner.pair(f"A corner of zone '{name}'") for corner in value.items(f"Zone '{name}'")]
    )
    if len(corners) < 3 or np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise value.refusal(f"zone '{name}' has no area. Give three or more corners, in order around it.")
    if not LinearRing(corners).is_simple:
        raise value.refusal(f"zone '{name}' crosses itself. Give its corners in order around it.")
    reach = GROUND_SIDES[1]
    apart = (corners.max(0) <= ground.low).any() or (corners.min(0) >= ground.high).any()
    if apart or (corners < ground.low - reach).any() or (corners > ground.high + reach).any():
        raise value.refusal(f"zone '{name}' lies outside the ground. Write its corners in metres.")
    return corners


def _cameras(value: Value) -> tuple[CameraEntry, ...]:
    items = value.items("cameras")
    if not 1 <= len(items) <= MOST_CAMERAS:
        raise value.refusal(f"there are {len(items)} cameras. A scene has 1 to {MOST_CAMERAS}.")
    entries: dict[str, CameraEntry] = {}
    for item in items:
        entry = _camera(item)
        if entries.setdefault(entry.name.casefold(), entry) is not entry:
            raise item.refusal(f"two cameras are named '{entry.name}'. Rename one.")
    return tuple(sorted(entries.values(), key=lambda entry: entry.name))


def _camera(value: Value) -> CameraEntry:
    fields = value.fields("A camera", ["name", "source"], [*CALIBRATION_KEYS, "offset", "certificate"])
    name = unicodedata.normalize("NFC", fields["name"].text("name"))
    offset = fields["offset"].number("offset") if "offset" in fields else 0.0
    if abs(offset) > LONGEST_OFFSET:
        raise fields["offset"].refusal("offset is too large. Give seconds after the other cameras' start.")
    location = _location(name, fields["source"], fields.get("certificate"))
    if "certificate" in fields and not (isinstance(location, Address) and location.is_secure):
        raise fields["certificate"].refusal(
            "a certificate is for an https, rtsps or rtmps source. Remove it."
        )
    return CameraEntry(name, Source(location, offset), read_calibration_keys(name, value, fields))


def _location(camera: str, value: Value, certificate: Value | None) -> Address | tuple[Path, ...]:
    if value.is_list and value.items("source"):
        return tuple(map(_path, value.items("source")))
    scheme, found, rest = value.secret("source").partition("://")
    if found and scheme.lower() in SCHEMES:
        return Address(
            camera, f"{scheme.lower()}://{rest}", certificate.path("certificate") if certificate else None
        )
    return (_path(value),)


def _path(value: Value) -> Path:
    """Text that may be an address is taken for a path only if the file is there, so no message shows it."""
    text = value.secret("source")
    if NO_PLAIN_PATH.search(text) and not os.path.exists(value.resolve(text)):  # noqa: PTH110 (any text)
        raise value.refusal(
            "this source is no file. Correct its path, or start its address with one of "
            f"{', '.join(f'{scheme}://' for scheme in SCHEMES)}."
        )
    return value.resolve(text)
