"""Tracked people, on a map of the ground and in the camera views beside it."""

import colorsys
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import cv2
import numpy as np

from ..geometry import Camera, Ground, GroundGrid, View, apply_affine
from ..limits import LONGEST_UNSEEN
from ..people import People
from ..tracking import UNCONFIRMED
from .canvas import GAP, PAPER, Colour, draw_paths, draw_text, tile
from .overlays import RING_RADIUS, GroundMap, draw_on_view, rings

GREY: Colour = (160, 160, 160)
UNSEEN_GREY: Colour = (90, 90, 90)
HEIGHT = 540  # pixels
MAP_WIDTHS = (240, 960)  # the least and the most
MARGIN = 12  # pixels around the ground


def track_colour(track: int) -> Colour:
    """Always the same for an id, and far from those of the ids next to it. Grey for `UNCONFIRMED`."""
    if track == UNCONFIRMED:
        return GREY
    red, green, blue = colorsys.hsv_to_rgb(track * (math.sqrt(5) - 1) / 2 % 1, (0.75, 0.5)[track % 2], 255)
    return round(red), round(green), round(blue)


class Minimap:
    """People and their trails on a `GroundMap`, in the middle of a picture of (H, W) `size`.

    `outlines` are (P, 2) polygons in metres, such as zones. Trails are kept as a picture that fades, so
    they take a fixed memory.
    """

    def __init__(
        self, ground: Ground, size: tuple[int, int], y_down: bool = False, outlines: Iterable[np.ndarray] = ()
    ) -> None:
        self.size, room = size, (size[0] - 2 * MARGIN, size[1] - 2 * MARGIN)
        self._scale = min(room[::-1] / (ground.high - ground.low))
        grid = GroundGrid(ground, 1 / self._scale)
        self._map = GroundMap(np.zeros(grid.shape), grid, room, y_down=y_down, outlines=outlines)
        height, width = self._map.image.shape[:2]
        left, top = self._corner = (size[1] - width) // 2, (size[0] - height) // 2
        self._background = np.full((*size, 3), PAPER, np.uint8)
        self._background[top : top + height, left : left + width] = self._map.image
        self._trails = np.zeros((*size, 3), np.float32)
        self._last_seen: dict[int, tuple[float, np.ndarray]] = {}
        self._time = -math.inf

    @classmethod
    def beside(cls, cameras: Sequence[Camera], ground: Ground, outlines: Iterable[np.ndarray] = ()) -> Self:
        """The one for `draw_tracks`: as wide as the ground needs, and never the cameras' mirror image."""
        across, along = ground.high - ground.low
        width = int(np.clip(HEIGHT * across / along, *MAP_WIDTHS))
        return cls(ground, (HEIGHT, width), cameras[0].is_reflected, outlines)

    def to_pixels(self, positions: np.ndarray) -> np.ndarray:
        """(..., 2) metres to the picture's pixels."""
        return self._map.pixels(positions) + self._corner

    def draw(self, positions: np.ndarray, ids: np.ndarray, time: float) -> np.ndarray:
        """The next picture: people at (N, 2) metres with (N,) ids, at `time` seconds."""
        if not time >= self._time:
            raise ValueError(f"{time} s cannot follow {self._time} s. Each sequence needs a new Minimap.")
        people = list(zip(ids.tolist(), self.to_pixels(positions), strict=True))
        self._extend_trails(people, time)
        picture = np.maximum(self._background, self._trails.astype(np.uint8))
        radius = max(3, round(RING_RADIUS * self._scale * 0.7))
        for track, pixel in people:
            if (np.abs(pixel) < 1e5).all():
                x, y = np.rint(pixel).astype(int).tolist()
                thickness = 1 if track == UNCONFIRMED else cv2.FILLED
                cv2.circle(picture, (x, y), radius, track_colour(track), thickness, cv2.LINE_AA)
                _write_id(picture, track, (x + radius + 2, y - radius))
        return picture

    def _extend_trails(self, people: list[tuple[int, np.ndarray]], time: float) -> None:
        recent = {track: last for track, last in self._last_seen.items() if time - last[0] <= LONGEST_UNSEEN}
        steps = np.zeros_like(self._background)
        for track, pixel in people:
            if track in recent:
                draw_paths(steps, np.array([[recent[track][1], pixel]]), track_colour(track), 2)
            if track != UNCONFIRMED:
                recent[track] = time, pixel
        self._trails *= math.exp((self._time - time) / LONGEST_UNSEEN)
        np.maximum(self._trails, steps, out=self._trails)
        np.maximum(self._trails, 0.5, out=self._trails)  # fading on into subnormal numbers would be slow
        self._last_seen, self._time = recent, time


def draw_tracks(people: People, images: Mapping[str, np.ndarray], minimap: Minimap) -> np.ndarray:
    """The cameras' (H, W, 3) images, by name, beside the minimap's next picture and scaled to its height.

    A camera with no image gets a blank panel. People are numbered by id, or else by row. For an unseen
    instant the map is greyed out, as an empty one would say that nobody was there.
    """
    cameras, positions = people.cameras, people.positions
    ids = np.arange(len(people)) if people.ids is None else people.ids
    height = minimap.size[0]
    columns = math.ceil(math.sqrt(len(cameras)))
    rows = math.ceil(len(cameras) / columns)
    panels = [
        _panel(images.get(camera.name), camera, max(1, (height + GAP) // rows - GAP), positions, ids)
        for camera in cameras
    ]
    views = tile(panels, columns)
    views = cv2.copyMakeBorder(views, 0, height - len(views), 0, GAP, cv2.BORDER_CONSTANT, value=PAPER)
    plan = minimap.draw(positions, ids, people.time)
    if not people.seen:
        plan[:] = UNSEEN_GREY
        draw_text(plan, "Unseen", (MARGIN, MARGIN))
    return np.hstack([views, plan])


def _panel(
    image: np.ndarray | None, camera: Camera, height: int, positions: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    view = View.of(camera).resized((height, round(camera.size[1] * height / camera.size[0])))
    if image is None:
        return np.zeros((*view.size, 3), np.uint8)
    panel = cv2.resize(image, view.size[::-1], interpolation=cv2.INTER_AREA)
    feet, seen = camera.project_plane(positions)
    for track, position, (x, y) in zip(
        ids[seen].tolist(), positions[seen], apply_affine(view.ori2input, feet[seen]), strict=True
    ):
        draw_on_view(
            panel, view, rings(position[None]), track_colour(track), 1 if track == UNCONFIRMED else 2
        )
        _write_id(panel, track, (round(x) + 6, round(y) + 16))
    return panel


def _write_id(picture: np.ndarray, track: int, corner: tuple[int, int]) -> None:
    """Small, with a dark edge, from that bottom left corner: a label would hide the people next to it."""
    if track != UNCONFIRMED:
        for right, down in ((-1, -1), (-1, 1), (1, -1), (1, 1), (0, 0)):
            origin, colour = (corner[0] + right, corner[1] + down), PAPER if right else track_colour(track)
            cv2.putText(picture, str(track), origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
