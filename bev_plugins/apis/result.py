"""What the inferencer gives for one instant."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..geometry import Camera, Ground
from ..visualization.minimap import Minimap, draw_tracks


@dataclass(frozen=True, eq=False)
class People:
    """The people of one instant, by falling score. A mask, slice or index picks some of them.

    Attributes:
        positions: (N, 2) metres.
        scores: (N,) from 0 to 1.
        ids: (N,) track ids, -1 until a track is confirmed. None for an instant that was not tracked.
        time: Seconds.
        duration: The seconds of a scene's footage that it stands for.
        images: The (H, W, 3) uint8 RGB picture of each camera that had one, by name.
    """

    positions: np.ndarray
    scores: np.ndarray
    ids: np.ndarray | None
    frame: int
    time: float
    images: Mapping[str, np.ndarray] = field(repr=False)
    cameras: tuple[Camera, ...] = field(repr=False)
    ground: Ground = field(repr=False)
    duration: float = 0.0

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: int | slice | np.ndarray) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[which])
        ids = None if self.ids is None else self.ids[rows]
        return replace(self, positions=self.positions[rows], scores=self.scores[rows], ids=ids)

    def draw(self, minimap: Minimap | None = None) -> np.ndarray:
        """The views beside a map, as (H, W, 3) uint8 RGB. People are numbered by id, or else by row.

        For trails, pass the same `minimap` for one frame after another.
        """
        images = [self.images.get(camera.name) for camera in self.cameras]
        numbers = np.arange(len(self)) if self.ids is None else self.ids
        minimap = minimap or Minimap.beside(self.cameras, self.ground)
        return draw_tracks(images, self.cameras, minimap, self.positions, numbers, self.time)
