"""A user's site: calibrated cameras, and their footage on one clock."""

from collections.abc import Container, Generator, Mapping, Sequence

from ..footage import Footage, Instant
from ..geometry import Calibration
from .description import Description


class Scene:
    """`fps`, `spans`, `frames`, `instants` and `image_paths` are those of its `footage`.

    Attributes:
        labels: The label file, which need not exist yet.
        cameras: Sorted by name.
        zones: By name, (P, 2) polygons in metres.
        calibrations: By name, each camera with its residuals and faults.
        tracker: The arguments of `PointTracker` that the scene file gives.
    """

    def __init__(
        self, description: Description, calibrations: Mapping[str, Calibration], footage: Footage
    ) -> None:
        self.path, self.ground, self.footage = description.path, description.ground, footage
        self.labels, self.zones, self.calibrations = description.labels, description.zones, calibrations
        self.cameras = tuple(each.camera for each in calibrations.values() if each.camera)
        self.fps, self.spans = footage.fps, footage.spans
        self.tracker = description.tracker

    @property
    def frames(self) -> Sequence[int]:
        return self.footage.frames

    def instants(self, frames: Container[int] | None = None) -> Generator[Instant, None, None]:
        return self.footage.instants(frames)

    def image_paths(self, frames: Sequence[int]) -> list[dict[str, str]]:
        return self.footage.image_paths(frames)
