"""A user's site: calibrated cameras, and their footage on one clock."""

import logging
from collections.abc import Collection, Container, Generator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..footage import Footage, Instant
from ..footage.framing import Framing
from ..geometry import Calibration, Camera
from .camera_entry import settle_pose
from .diagnosis import diagnose_cameras, refuse_faults
from .known_sizes import KnownSize, KnownSizes
from .scene_file import DEFAULT_LABELS, SceneFile, scene_path


class Scene:
    """`fps`, `spans`, `frames`, `instants` and `image_paths` are those of its `footage`.

    Attributes:
        labels: The label file, which need not exist yet.
        cameras: Sorted by name. That of a live camera with no size yet is a stand-in, until it joins.
        zones: By name, (P, 2) polygons in metres.
        calibrations: By name, each camera with its residuals and faults.
        tracker: The arguments of `PointTracker` that the scene file gives.
    """

    def __init__(
        self, path: Path, file: SceneFile, calibrations: Mapping[str, Calibration], footage: Footage
    ) -> None:
        self.path, self.ground, self.footage = path, file.require_calibration(), footage
        self.labels = file.labels or path.absolute().with_name(DEFAULT_LABELS)
        self.zones = {name: np.array(corners) for name, corners in file.zones.items()}
        self.tracker: dict[str, float] = file.tracker.model_dump(exclude_none=True)
        self._entries = {each.name: each for each in file.cameras}
        self.calibrations = {
            name: settle_pose(each, file.cameras, self.ground) for name, each in calibrations.items()
        }
        self.fps, self.spans, footage.calibrate = footage.fps, footage.spans, self._join

    @property
    def known_sizes(self) -> KnownSizes:
        """What `read_scene` needs to calibrate the live cameras in the same way again."""
        return {
            camera.name: KnownSize(fingerprint=camera.fingerprint, size=each.size, ways=[*each.ways.items()])
            for camera in self.cameras
            if (each := self.footage.framings.get(camera.name))
        }

    @property
    def cameras(self) -> tuple[Camera, ...]:
        return tuple(each.camera for each in self.calibrations.values() if each.camera)

    @property
    def settled_calibrations(self) -> dict[str, Calibration]:
        """All but the stand-ins, which are judged when their cameras join."""
        return {
            name: each for name, each in self.calibrations.items() if name in self.footage.sizes or each.fault
        }

    @property
    def frames(self) -> Sequence[int]:
        return self.footage.frames

    def instants(self, frames: Container[int] | None = None) -> Generator[Instant]:
        return self.footage.instants(frames)

    def image_paths(self, frames: Sequence[int]) -> list[dict[str, str]]:
        return self.footage.image_paths(frames)

    def _join(self, name: str, size: tuple[int, int]) -> Camera:
        """Calibrates a late camera for its (H, W). It is refused for what would have been a fault before."""
        found = settle_pose(
            self._entries[name].calibrate(size, self.ground), self._entries.values(), self.ground
        )
        told = diagnose_cameras(self.settled_calibrations, self.ground)
        findings = diagnose_cameras(self.settled_calibrations | {name: found}, self.ground)
        if fault := next((each for each in findings if each.is_fault), None):
            raise InputError(fault.text)
        for finding in findings:
            if finding not in told:
                logging.getLogger("bev_plugins").warning(f"{self.path}: {finding.text}")
        self.calibrations[name] = found
        return found.checked_camera()


def read_scene(
    path: str | Path,
    names: Collection[str] | None = None,
    lenient: bool = False,
    checked: bool = True,
    known_sizes: KnownSizes | None = None,
) -> Scene:
    """Reads a scene file, or the scene.yaml of a folder, and opens what it names.

    Args:
        names: Keeps only these cameras. Frames keep their numbers.
        lenient: A camera whose source cannot be opened is reported and left out, unless none is left.
            Live cameras join when they can, even if none is up yet.
        checked: Refuses what `check` calls a fault of the cameras, the ground or the timing.
        known_sizes: Those of an earlier live run, which hold where the calibration is still the same.
    """
    file = SceneFile.load(path)
    ground, footage = file.require_calibration(), file.open_footage(names, lenient)
    for each in file.cameras if not footage.spans else ():
        known = (known_sizes or {}).get(each.name)
        if known and each.name in footage.names and known.holds_for(each, ground):
            footage.framings[each.name] = Framing(known.size, known.ways)
    calibrations = {
        each.name: each.calibrate(footage.sizes[each.name], ground)
        if each.name in footage.sizes
        else each.stand_in(ground)
        for each in sorted(file.cameras, key=lambda each: each.name)
        if each.name in footage.names
    }
    scene = Scene(scene_path(path), file, calibrations, footage)
    if checked:
        refuse_faults(scene, has_all_cameras=len(footage.sizes) == len(file.cameras))
    return scene
