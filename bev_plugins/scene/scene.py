"""A user's site: calibrated cameras, and their footage on one clock."""

from collections.abc import Container, Generator, Mapping, Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..geometry import Calibration
from .addresses import Address
from .description import Description
from .playback import Absences, Instant, play, watch
from .recording import Recording
from .stream import Stream


class Scene:
    """Frame n is at n / `fps` seconds, and a camera's own time plus its offset is the scene's time.

    Attributes:
        labels: The label file, which need not exist yet.
        cameras: Sorted by name.
        zones: By name, (P, 2) polygons in metres.
        calibrations: By name, each camera with its residuals and faults.
        spans: The first and last second of each recording. Live streams have none.
        absences: Knows which cameras have been reported as lost.
    """

    def __init__(
        self,
        description: Description,
        calibrations: Mapping[str, Calibration],
        sources: Mapping[str, Recording | Stream],
        fps: float,
        absences: Absences,
    ) -> None:
        self.path, self.ground, self.fps = description.path, description.ground, fps
        self.labels, self.zones, self.calibrations = description.labels, description.zones, calibrations
        self.cameras = tuple(each.camera for each in calibrations.values() if each.camera)
        self._entries = {entry.name: entry for entry in description.cameras if entry.name in sources}
        self._recordings = {name: each for name, each in sources.items() if isinstance(each, Recording)}
        self._streams = {name: each for name, each in sources.items() if isinstance(each, Stream)}
        self.spans = {}
        for name, recording in self._recordings.items():
            first, last = (recording.times[[0, -1]] + self._entries[name].offset).tolist()
            self.spans[name] = first, last
        self.absences = absences

    @cached_property
    def frames(self) -> Sequence[int]:
        """The frames, from 0 on, in which any camera took a picture."""
        for name in self._streams:
            raise InputError(f"{self.path}: camera '{name}' is a live stream. Record it, and give the file.")
        taken = []
        for name, recording in self._recordings.items():
            near = np.floor((recording.times + self._entries[name].offset) * self.fps + 0.5 + 1e-6)
            taken.append(near[(near >= 0) & (recording.nearest(self._own_times(near)[name], self.fps) >= 0)])
        frames = np.unique(np.concatenate(taken)).astype(np.int64)
        if not len(frames):
            raise InputError(f"{self.path}: every recording ends before second 0. Correct the offsets.")
        unbroken = range(frames[0], frames[-1] + 1)
        return unbroken if len(unbroken) == len(frames) else tuple(frames.tolist())

    def instants(self, frames: Container[int] | None = None) -> Generator[Instant, None, None]:
        """All instants, or those of `frames`, in order. One at which no camera has a picture is left out."""
        with closing(
            watch(self._streams, self.fps, frames) if self._streams else self._play(frames)
        ) as shots:
            for frame, pictures in shots:
                if images := self.absences.present(frame, pictures):
                    yield Instant(frame, frame / self.fps, images)

    def image_paths(self, frames: Sequence[int]) -> list[dict[str, str]]:
        """For each frame, by camera, the entry for `read_view_image` of the picture that `instants` gives."""
        paths: list[dict[str, str]] = [{} for _ in frames]
        for name, entry in self._entries.items():
            if isinstance(entry.source, Address):
                raise InputError(f"{self.path}: camera '{name}' is a stream. Record it, and give the file.")
            recording, times = self._recordings[name], self._own_times(np.array(frames))[name]
            for found, index in zip(paths, recording.nearest(times, self.fps), strict=True):
                if index >= 0:
                    found[name] = recording.entry(index)
        return paths

    def _play(self, wanted: Container[int] | None) -> Generator[tuple[int, dict], None, None]:
        frames = np.fromiter((f for f in self.frames if wanted is None or f in wanted), np.int64)
        with closing(play(self._recordings, self._own_times(frames), self.fps)) as pictures:
            yield from zip(map(int, frames), pictures, strict=True)

    def _own_times(self, frames: np.ndarray) -> dict[str, np.ndarray]:
        return {name: frames / self.fps - self._entries[name].offset for name in self._recordings}
