"""The empty stadium, drawn anew for each view of a camera in the main stand."""

from itertools import pairwise
from string import ascii_uppercase

import cv2
import numpy as np

from ..geometry import Camera, GroundGrid, apply_affine, resize_matrix
from ..geometry.pitch import (
    GOAL_HEIGHT,
    GOAL_WIDTH,
    HALF_LENGTH,
    HALF_WIDTH,
    PENALTY_SPOT,
    PITCH_AREA,
    PITCH_LINES,
)
from .figures import HAIRS, SKINS, TOPS, pick_colour
from .painting import FRACTION_BITS, fixed_point
from .textures import fill, noise

TEXEL = 0.05  # metres
TURF = PITCH_AREA  # mirrored beyond its edges
GRASSES = "4f8a3a 5c9440 44783a 6a9445 3f8548 74903f"
MIDDLE_SHADE = 128
LINE_WIDTH, CORD_WIDTH = 0.12, 0.012  # metres
NET_DEPTH, NET_MESH = 2.0, 0.3  # metres
STRIP = 2.0  # metres; paint is laid in short strips, so that none in view reaches behind the camera
MASK_ROWS = 2000  # at least, of the supersampled paint, unless that takes more than two halvings
RAKE = 0.6  # radians, of the stands


def _turf_texture(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) uint8 shades of mown grass, with row 0 at TURF's low y, and their (256, 3) RGB."""
    rows, columns = GroundGrid(TURF, TEXEL).shape
    band = HALF_LENGTH / rng.integers(7, 12)

    def stripes(start: float, count: int, contrast: float) -> np.ndarray:
        wave = np.sin(np.pi * (start + TEXEL * np.arange(count)) / band)
        return (contrast * np.clip(20 * wave, -1, 1)).astype(np.float32)

    shades = cv2.resize(rng.uniform(1, 4) * noise(rng, 16) + 1.5 * noise(rng, 128), (columns, rows))
    shades += MIDDLE_SHADE + stripes(TURF.x[0], columns, rng.uniform(2.5, 12) * rng.choice([-1, 1]))
    shades += stripes(TURF.y[0], rows, rng.uniform(2, 6) * (rng.random() < 0.35))[:, None]
    # Grain is drawn out along y, which the camera foreshortens, so that it does not flicker.
    grain = cv2.resize(rng.standard_normal((rows // 8, columns // 2), np.float32), (columns, rows))
    shades += rng.uniform(2, 4) * grain
    levels = np.arange(256)[:, None] / MIDDLE_SHADE
    return cv2.convertScaleAbs(shades), pick_colour(rng, GRASSES) * levels ** np.array([1.2, 0.95, 1.0])


def _boards_texture(rng: np.random.Generator) -> np.ndarray:
    """(H, W, 3) uint8 RGB advertisements, 1 m high, that repeat across."""
    panels = []
    for _ in range(7):
        colour, word = pick_colour(rng, TOPS), "".join(rng.choice(list(ascii_uppercase), rng.integers(4, 9)))
        panel = np.full((round(1 / TEXEL), 18 * len(word) + 20, 3), colour, np.uint8)
        ink = (20, 20, 30) if colour.mean() > 130 else (245, 245, 240)
        panels.append(cv2.putText(panel, word, (20, 16), cv2.FONT_HERSHEY_DUPLEX, 0.65, ink, 2, cv2.LINE_AA))
    return np.hstack(panels)


def _spectators_texture(rng: np.random.Generator) -> np.ndarray:
    """(H, W, 3) uint8 RGB of a crowded stand, 24 m by 40 m up its slope, that repeats across."""
    picture = np.full((round(40 / TEXEL), round(24 / TEXEL), 3), 70, np.uint8)
    seat, taken = pick_colour(rng, TOPS), rng.uniform(0.65, 0.98)
    tops, skins, hairs = ([pick_colour(rng, palette) for _ in range(24)] for palette in (TOPS, SKINS, HAIRS))
    tops[:6] = [seat] * 6  # the home side's colour
    for row in np.arange(0.3, 40, 1.1).tolist():
        fill(picture, 1 / TEXEL, (1.2, row + 0.7, 22.8, 0.5), 0.6 * seat)
        for place in np.flatnonzero(rng.random(41) < taken).tolist():
            dx, dy, *looks = rng.random(4).tolist()
            x, y, (top, face) = 1.2 + 0.55 * place + 0.15 * dx, row + 0.4 * dy, (int(24 * k) for k in looks)
            fill(picture, 1 / TEXEL, (x, y, 0.45, 0.85), tops[top])
            fill(picture, 1 / TEXEL, (x + 0.12, y - 0.4, 0.2, 0.25), hairs[face])
            fill(picture, 1 / TEXEL, (x + 0.12, y - 0.27, 0.2, 0.3), skins[face])
    return cv2.convertScaleAbs(cv2.GaussianBlur(picture, (3, 3), 0), alpha=rng.uniform(0.55, 0.95))


def _markings() -> dict[str, np.ndarray]:
    lines = {name: np.pad(line, ((0, 0), (0, 1))) for name, line in PITCH_LINES.items()}
    for side, end in (("left", -1), ("right", 1)):
        # A post is left or right for someone who faces the goal from the pitch.
        corners = [(-1, 0), (-1, GOAL_HEIGHT), (1, GOAL_HEIGHT), (1, 0)]
        frame = np.array([(end * HALF_LENGTH, end * hand * GOAL_WIDTH / 2, z) for hand, z in corners])
        for index, part in enumerate(("post left", "crossbar", "post right")):
            lines[f"Goal {side} {part}"] = frame[index : index + 2]
    return lines


MARKINGS = _markings()  # SoccerNet's name of each line and part of a goal, to its (P, 3) polyline


def subdivided(line: np.ndarray, step: float) -> np.ndarray:
    """A (P, 3) polyline with points added, so that they are at most `step` metres apart."""
    pieces = (np.linspace(a, b, int(np.linalg.norm(b - a) / step) + 1, False) for a, b in pairwise(line))
    return np.concatenate([*pieces, line[-1:]])


class Stadium:
    """Grass, paint, goals, boards and three stands. `gains` are the camera's, for (3,) RGB."""

    def __init__(self, rng: np.random.Generator, gains: np.ndarray) -> None:
        self._turf, palette = _turf_texture(rng)
        self._palette = cv2.convertScaleAbs(palette * gains)
        self._white = np.minimum(rng.uniform(205, 240) * gains, 255)
        self._strips, self._opacities = _paintwork()
        boards, seats = (
            cv2.convertScaleAbs(tile * gains.astype(np.float32))
            for tile in (_boards_texture(rng), _spectators_texture(rng))
        )
        x, y = np.array([HALF_LENGTH, HALF_WIDTH]) + rng.uniform(4, 6, 2)
        self._walls: list[tuple[np.ndarray, np.ndarray]] = []  # each a picture, and its (4, 3) texel2world
        up = np.array([0, 0, 1])
        # The far stand runs on behind those at the ends, which are painted over it.
        for start, along, length in (
            ((-130, -y, 0), (1, 0, 0), 260),
            ((-x, y + 9, 0), (0, -1, 0), 2 * y + 9),
            ((x, -y, 0), (0, 1, 0), 2 * y + 9),
        ):
            rake = np.cos(RAKE) * np.cross(along, up) + np.sin(RAKE) * up
            for tile, rise, base in ((seats, rake, 0.8), (boards, up, 0)):
                columns = round(length / TEXEL)
                picture = cv2.copyMakeBorder(tile, 0, 0, 0, columns - tile.shape[1], cv2.BORDER_WRAP)
                top_left = start + base * up + rise * TEXEL * (len(tile) - 1)
                axes = np.column_stack([TEXEL * np.array(along), -TEXEL * rise, top_left])
                self._walls.append((picture, np.vstack([axes, [0, 0, 1]])))

    def picture(self, camera: Camera) -> np.ndarray:
        """(H, W, 3) uint8 RGB, as a pinhole camera sees it."""
        projection = camera.cam2img @ camera.world2cam
        texel2ground = np.array([[TEXEL, 0, TURF.x[0]], [0, TEXEL, TURF.y[0]], [0, 0, 1]])
        homography = projection[:, [0, 1, 3]] @ texel2ground
        shades = cv2.warpPerspective(self._turf, homography, camera.size[::-1], borderMode=cv2.BORDER_REFLECT)
        image = cv2.applyColorMap(shades, self._palette[:, None])
        for picture, texel2world in self._walls:
            _paint_wall(image, picture, projection @ texel2world)
        self._paint_white(image, camera)
        return image

    def _paint_white(self, image: np.ndarray, camera: Camera) -> None:
        height, width = camera.size
        halvings = 1 if 2 * height >= MASK_ROWS else 2
        zoom = 2**halvings
        corners, _ = camera.project(self._strips)
        seen = (corners.max(1) > -1).all(1) & (corners.min(1) < (width, height)).all(1)
        outlines = fixed_point(apply_affine(resize_matrix(zoom, zoom), corners[seen]).swapaxes(1, 2))
        mask = np.zeros((height * zoom, width * zoom), np.uint8)
        for outline, opacity in zip(outlines, self._opacities[seen].tolist(), strict=True):
            cv2.fillConvexPoly(mask, outline, opacity, cv2.LINE_8, FRACTION_BITS)
        for _ in range(halvings):
            mask = cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        painted, pixels = np.flatnonzero(mask > 0), image.reshape(-1, 3)
        pixels[painted] = pixels[painted] + (self._white - pixels[painted]) * (
            mask.reshape(-1, 1)[painted] / 255
        )


def _paint_wall(image: np.ndarray, picture: np.ndarray, homography: np.ndarray) -> None:
    """Warps `picture` into `image` in place, at the cost of only the rows that it covers."""
    width = image.shape[1]
    # Walls rise out of the picture, so only their foot bounds those rows.
    foot = np.linspace((0, len(picture), 1), (picture.shape[1], len(picture), 1), 256) @ homography.T
    u, v, depth = foot.T
    rows = (v / np.maximum(depth, 1))[(depth > 1) & (abs(u - depth * width / 2) < 0.65 * depth * width)]
    band = image[: int(rows.max(initial=0)) + 1]
    if len(rows):
        cv2.warpPerspective(picture, homography, band.shape[1::-1], band, borderMode=cv2.BORDER_TRANSPARENT)


def _paintwork() -> tuple[np.ndarray, np.ndarray]:
    """(S, 4, 3) corners of all that is white, in painting order, and (S,) opacities out of 255."""
    cords, lines = [], list(MARKINGS.values())
    lines += [
        np.array([[x - 0.12, 0, 0], [x + 0.12, 0, 0]])
        for x in np.array([-1, 0, 1]) * (HALF_LENGTH - PENALTY_SPOT)
    ]
    for end in (-1, 1):
        front, back, y, top = end * HALF_LENGTH, end * (HALF_LENGTH + NET_DEPTH), GOAL_WIDTH / 2, GOAL_HEIGHT
        cords += [[(front, v, top), (back, v, top), (back, v, 0)] for v in np.arange(-y, y, NET_MESH)]
        cords += [
            [(front, -y, z), (back, -y, z), (back, y, z), (front, y, z)] for z in np.arange(top, 0, -NET_MESH)
        ]
        cords += [[(x, -y, 0), (x, -y, top), (x, y, top), (x, y, 0)] for x in np.linspace(front, back, 7)]
    faint = np.concatenate([_ribbon(np.array(cord), CORD_WIDTH) for cord in cords])
    solid = np.concatenate([_ribbon(subdivided(line, STRIP), LINE_WIDTH) for line in lines])
    return np.concatenate([faint, solid]), np.repeat([130, 255], [len(faint), len(solid)])


def _ribbon(line: np.ndarray, width: float) -> np.ndarray:
    """(P - 1, 4, 3) strips along a (P, 3) polyline: flat on the ground, or else facing the main stand."""
    starts, stops = line[:-1], line[1:]
    normal = (-0.6 * np.sign(line[0, 0]), 0.7, 0.4) if line[:, 2].any() else (0, 0, 1)
    across = np.cross(stops - starts, normal)
    across *= width / 2 / np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([starts - across, starts + across, stops + across, stops - across], 1)
