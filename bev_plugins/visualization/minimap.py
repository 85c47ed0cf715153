"""Tracked people, on a map of the ground and in the camera views beside it."""

import colorsys
import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Camera, Ground, apply_affine
from ..structures import View
from ..tracking import UNCONFIRMED
from .canvas import GAP, PAPER, Colour, draw_paths, tile
from .overlays import RING_RADIUS, draw_on_view, metre_lines, rings

GREY: Colour = (160, 160, 160)
GRID: Colour = (48, 52, 62)
MARKING: Colour = (120, 128, 140)
MARGIN = 12  # pixels around the ground
FINEST_GRID = 6  # pixels to the metre
FADE = 2.5  # seconds in which a trail dims to 1 / e
LONGEST_GAP = 3.0  # seconds unseen that a trail bridges


def track_colour(track: int) -> Colour:
    """Always the same for an id, and far from those of the ids next to it. Grey for `UNCONFIRMED`."""
    if track == UNCONFIRMED:
        return GREY
    red, green, blue = colorsys.hsv_to_rgb(track * (math.sqrt(5) - 1) / 2 % 1, (0.75, 0.5)[track % 2], 255)
    return round(red), round(green), round(blue)


class Minimap:
    """The ground from above, x to the right and y up, in the middle of a picture of (H, W) `size`.

    `markings` are (N, P, 2) polylines in metres, such as a pitch's lines; a shorter one is padded with NaN.
    They replace the metre grid. Trails are kept as a picture that fades, so they take a fixed memory.
    """

    def __init__(self, ground: Ground, size: tuple[int, int], markings: np.ndarray | None = None) -> None:
        if min(size) <= 2 * MARGIN:
            raise ValueError(f"A minimap needs more than {2 * MARGIN} pixels each way, not {size}.")
        self.ground, self.size = ground, size
        self._scale = min(np.subtract(size[::-1], 2 * MARGIN) / (ground.high - ground.low))
        self._background = np.full((*size, 3), PAPER, np.uint8)
        if markings is None and self._scale >= FINEST_GRID:
            draw_paths(self._background, self.to_pixels(metre_lines(ground)), GRID)
        outline = np.array(
            [[[ground.x[i], ground.y[j]] for i, j in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]]
        )
        draw_paths(self._background, self.to_pixels(outline), MARKING if markings is None else GRID)
        if markings is not None:
            draw_paths(self._background, self.to_pixels(markings), MARKING)
        self.reset()

    def reset(self) -> None:
        """Wipes the trails, for a new sequence."""
        self._trails = np.zeros((*self.size, 3), np.float32)
        self._last_seen: dict[int, tuple[float, np.ndarray]] = {}
        self._time = -math.inf

    def to_pixels(self, positions: np.ndarray) -> np.ndarray:
        """(..., 2) metres to the picture's pixels."""
        return (positions - self.ground.centre) * (self._scale, -self._scale) + np.subtract(
            self.size[::-1], 1
        ) / 2

    def draw(self, positions: np.ndarray, ids: np.ndarray, time: float) -> np.ndarray:
        """The next picture: people at (N, 2) metres with (N,) ids, at `time` seconds."""
        if not time >= self._time:
            raise ValueError(f"{time} s cannot follow {self._time} s. Call reset() between sequences.")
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
        recent = {track: last for track, last in self._last_seen.items() if time - last[0] <= LONGEST_GAP}
        steps = np.zeros_like(self._background)
        for track, pixel in people:
            if track in recent:
                draw_paths(steps, np.array([[recent[track][1], pixel]]), track_colour(track), 2)
            if track != UNCONFIRMED:
                recent[track] = time, pixel
        self._trails *= math.exp((self._time - time) / FADE)
        np.maximum(self._trails, steps, out=self._trails)
        np.maximum(self._trails, 0.5, out=self._trails)  # fading on into subnormal numbers would be slow
        self._last_seen, self._time = recent, time


def draw_tracks(
    images: Sequence[np.ndarray],
    cameras: Sequence[Camera],
    minimap: Minimap,
    positions: np.ndarray,
    ids: np.ndarray,
    time: float,
) -> np.ndarray:
    """The cameras' (H, W, 3) images, scaled to stand as tall as the minimap's next picture, beside it."""
    height = minimap.size[0]
    columns = math.ceil(math.sqrt(len(images)))
    rows = math.ceil(len(images) / columns)
    panels = [
        _panel(image, camera, max(1, (height + GAP) // rows - GAP), positions, ids)
        for image, camera in zip(images, cameras, strict=True)
    ]
    views = tile(panels, columns)
    views = cv2.copyMakeBorder(views, 0, height - len(views), 0, GAP, cv2.BORDER_CONSTANT, value=PAPER)
    return np.hstack([views, minimap.draw(positions, ids, time)])


def _panel(
    image: np.ndarray, camera: Camera, height: int, positions: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    view = View.of(camera).resized((height, round(camera.size[1] * height / camera.size[0])))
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
