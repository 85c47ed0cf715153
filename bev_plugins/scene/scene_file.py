"""What a scene file says, before any footage is opened. docs/scene.md is the reference."""

import codecs
import os
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo
from shapely import LinearRing

from ..errors import InputError, require_cameras
from ..files import read_text, replacing
from ..footage import Footage, Source, open_footage
from ..geometry import Ground
from ..limits import FRAME_RATES, GROUND_SIDES, LONGEST_SCENE_FILE, MOST_CAMERAS
from .camera_entry import EITHER, CameraEntry
from .moments import moment
from .validation import (
    FilePath,
    Mistake,
    Number,
    Section,
    first_mistake,
    is_blank,
    items,
    named,
    number,
    pair,
    parse_each,
    parsed,
    text,
)
from .yaml_editing import Editor, new_text
from .yaml_text import YamlText

FORMAT_VERSION = 1
DEFAULT_SCENE, DEFAULT_LABELS = "scene.yaml", "people.csv"
Polygon = tuple[tuple[float, float], ...]


def scene_path(path: str | Path) -> Path:
    """The file itself, or a folder's scene.yaml."""
    path = Path(path).expanduser()
    return path / DEFAULT_SCENE if path.is_dir() else path


def _side(value: Any, axis: str) -> tuple[float, float]:
    low, high = pair(value, f"ground {axis}")
    if low >= high:
        raise Mistake(f"ground {axis} runs from {low:g} to {high:g}. Write the lower number first.")
    if not GROUND_SIDES[0] <= high - low <= GROUND_SIDES[1]:
        likely = "millimetres or centimetres" if high - low > GROUND_SIDES[1] else "degrees or kilometres"
        raise Mistake(
            f"the ground is {high - low:g} m along {axis}, and the limits are {GROUND_SIDES[0]:g} to "
            f"{GROUND_SIDES[1]:g} m. Is it in {likely}? Write it in metres."
        )
    return low, high


class _Sides(Section):
    title = "ground"

    x: Annotated[tuple[float, float], parsed(_side)]
    y: Annotated[tuple[float, float], parsed(_side)]


def _ground(value: Any, info: ValidationInfo) -> Ground:
    sides = _Sides.model_validate(asdict(value) if isinstance(value, Ground) else value, context=info.context)
    return Ground(sides.x, sides.y)


def _fps(value: Any, key: str) -> float:
    above, slash, below = text(value, key).partition("/")
    is_ratio = slash and above.isdecimal() and below.isdecimal() and float(below)
    fps = float(above) / float(below) if is_ratio else number(value, key)
    if not FRAME_RATES[0] <= fps <= FRAME_RATES[1]:
        raise Mistake(f"fps is {fps:g}. Make it {FRAME_RATES[0]:g} to {FRAME_RATES[1]:g} frames a second.")
    return fps


def _cameras(value: Any, key: str) -> list[Any]:
    if not 1 <= len(cameras := items(value, key)) <= MOST_CAMERAS:
        raise Mistake(f"there are {len(cameras)} cameras. A scene has 1 to {MOST_CAMERAS}.")
    return cameras


def _zones(value: Any, key: str) -> dict[str, Polygon]:
    zones = {}
    for name, typed in named(value, key).items():
        try:
            corners = parse_each(pair, items(typed, f"Zone '{name}'"), f"A corner of zone '{name}'")
        except Mistake as mistake:
            raise Mistake(str(mistake), name, *mistake.keys) from None
        if len(corners) < 3 or np.linalg.matrix_rank(np.subtract(corners, corners[0])) < 2:
            raise Mistake(f"zone '{name}' has no area. Give three or more corners, in order around it.", name)
        if not LinearRing(corners).is_simple:
            raise Mistake(f"zone '{name}' crosses itself. Give its corners in order around it.", name)
        zones[name] = corners
    return zones


class TrackerSettings(Section):
    """Arguments of `PointTracker`. None leaves one at its default."""

    title = "tracker"

    noise: Number | None = None
    speed: Number | None = None
    agility: Number | None = None
    survival: Number | None = None
    confirmation: Number | None = None

    def _check(self) -> None:
        for key, value in self.model_dump(exclude_none=True).items():
            if value < 0 or (value == 0 and key != "confirmation"):
                least = "0 or more" if key == "confirmation" else "more than 0"
                raise Mistake(f"the tracker's {key} is {value:g}. Make it {least}.", key)


@dataclass(frozen=True, repr=False)
class _Stored:
    """A scene as it was last loaded or saved. `path` is absolute."""

    path: Path
    content: bytes
    source: YamlText = field(compare=False)
    values: dict[str, Any] = field(compare=False)


class SceneFile(Section):
    """A scene file's keys, validated when they are loaded, given or assigned. Paths are absolute.

    >>> scene = SceneFile(cameras=[{"name": "gate", "source": "rtsp://me:secret@host/1"}])
    >>> scene.ground = {"x": [0, 8], "y": [0, 6]}
    >>> scene.ground
    Ground(x=(0.0, 8.0), y=(0.0, 6.0))
    """

    title = "A scene"

    version: Annotated[int, parsed(number)] | None = None
    ground: Annotated[Ground, BeforeValidator(_ground)] | None = None
    fps: Annotated[float, parsed(_fps)] | None = None
    start: Annotated[datetime, parsed(moment)] | None = None
    labels: FilePath | None = None
    cameras: Annotated[tuple[CameraEntry, ...], parsed(_cameras)]
    zones: Annotated[dict[str, Polygon], parsed(_zones)] = Field(default_factory=dict)
    tracker: TrackerSettings = Field(default_factory=TrackerSettings)
    _stored: _Stored | None = None

    @classmethod
    def _given(cls, value: Any) -> dict[str, Any]:
        """Looks at the version first, as a later one may have other keys."""
        for key, each in named(value, cls.title).items():
            if key.lower() == "version" and not is_blank(each) and number(each, key) != FORMAT_VERSION:
                raise Mistake(f"only version {FORMAT_VERSION} can be read. Upgrade bev-plugins.", key)
        return super()._given(value)

    def _check(self) -> None:
        names = [camera.name.casefold() for camera in self.cameras]
        for index, camera in enumerate(self.cameras):
            if names.index(names[index]) < index:
                raise Mistake(f"two cameras are named '{camera.name}'. Rename one.", "cameras", index)
        if self.ground:
            low, high, reach = self.ground.low, self.ground.high, GROUND_SIDES[1]
            for name, corners in self.zones.items():
                least, most = np.min(corners, 0), np.max(corners, 0)
                if np.any([most <= low, least >= high, least < low - reach, most > high + reach]):
                    message = f"zone '{name}' lies outside the ground. Write its corners in metres."
                    raise Mistake(message, "zones", name)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Reads a scene file, or the scene.yaml of a folder."""
        path = scene_path(path)
        if path.is_file() and path.stat().st_size > LONGEST_SCENE_FILE:
            raise InputError(f"{path} is too large to be a scene file. Give the YAML file that names it.")
        typed = read_text(path)
        return cls._parse(path, typed, path.read_bytes() if path.is_file() else typed.encode())

    @classmethod
    def _parse(cls, path: Path, typed: str, content: bytes) -> Self:
        source = YamlText(path, typed)
        try:
            scene = cls.model_validate(source.data, context=path.absolute().parent)
            scene._stored = _Stored(path.absolute(), content, source, scene.model_dump(exclude_defaults=True))
            return scene
        except ValidationError as error:
            mistake = first_mistake(error)
        raise source.refusal(*mistake)  # out here, as pydantic's own error holds the input

    @property
    def path(self) -> Path | None:
        """Where it was last loaded from or saved."""
        return self._stored.path if self._stored else None

    def save(self, path: str | Path | None = None) -> Path:
        """Writes it, whole or not at all, to a file or a folder's scene.yaml. That becomes its `path`."""
        if not (path := path or self.path):
            raise InputError("This scene has no file yet. Give 'save' a path.")
        path, stored = scene_path(path).absolute(), self._stored
        scene = self.model_validate(dict(self))  # zones and cameras can change in place
        if stored and stored.path.parent != path.parent and stored.path.with_name(DEFAULT_LABELS).exists():
            scene.labels = scene.labels or stored.path.with_name(DEFAULT_LABELS)
        values = scene.model_dump(exclude_defaults=True)
        if stored:
            typed = Editor(stored.source, path.parent).edited(stored.values, values)
            content = stored.content if typed == stored.source.text else _encoded(typed, stored.content)
        else:
            content = (typed := new_text(values, path.parent)).encode()
        if len(content) > LONGEST_SCENE_FILE:
            raise InputError(f"Cannot write {path}: it would be too large. Put video segments in a folder.")
        saved = self._parse(path, typed, content)._stored
        if not saved or Editor(saved.source, path.parent).edited(saved.values, values) != typed:
            raise InputError(f"Cannot write this change into {path} as it is laid out. Edit it by hand.")
        try:
            self._write(Path(os.path.realpath(path)), content)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
        self.labels, self._stored = scene.labels, replace(saved, values=values)
        return path

    def _write(self, path: Path, content: bytes) -> None:
        """Lets nobody read it who could not read the file that it replaces, or the one that it came from."""
        stored, before = self._stored, path.stat() if path.exists() else None
        original = stored.path.stat() if stored and stored.path.exists() else None
        is_original = before and original and os.path.samestat(before, original)
        if stored and is_original and path.read_bytes() != stored.content:
            raise InputError(f"{path} has changed since it was loaded. Load it again.")
        is_secret = any(isinstance(camera.source, SecretStr) for camera in self.cameras)
        with replacing(path) as draft:
            draft.touch(0o600 if is_secret or before or original else 0o666)
            draft.write_bytes(content)
            if before and hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, before.st_uid, before.st_gid)
            if like := before or original:
                draft.chmod(like.st_mode & ((original or like).st_mode | 0o700) & 0o777)

    def sources(self) -> dict[str, Source]:
        """What `open_footage` takes, sorted by name."""
        cameras = self.model_validate(dict(self)).cameras
        return {each.name: each.footage_source() for each in sorted(cameras, key=lambda each: each.name)}

    def open_footage(self, names: Collection[str] | None = None, lenient: bool = False) -> Footage:
        """Needs no calibration and no ground. The arguments are those of `read_scene`."""
        sources, owner = self.sources(), self._stored.source.path if self._stored else "The scene"
        names = [unicodedata.normalize("NFC", name) for name in names or ()]  # as the cameras have them
        require_cameras(names, sources, owner)
        try:
            return open_footage(sources, self.fps, names, lenient, self.start)
        except InputError as error:
            raise InputError(f"{owner}: {error}") from None

    def require_calibration(self) -> Ground:
        """Returns the ground. Refuses a scene that lacks it, or a camera's calibration."""

        def refusal(message: str, *keys: str | int) -> InputError:
            return self._stored.source.refusal(message, keys) if self._stored else InputError(message)

        if not self.ground:
            raise refusal(f"{self.title} needs 'ground'. Add it.")
        for index, camera in enumerate(self.cameras):
            if not (camera.calibration or camera.points):
                raise refusal(EITHER.format(camera.name), "cameras", index)
        return self.ground


def _encoded(typed: str, like: bytes) -> bytes:
    """With the line ends and the byte-order mark of the file that it replaces."""
    typed = typed.replace("\n", "\r\n") if b"\r\n" in like else typed
    return typed.encode("utf-8-sig" if like.startswith(codecs.BOM_UTF8) else "utf-8")
