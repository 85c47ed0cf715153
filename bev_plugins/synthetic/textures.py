"""Seamless pictures of the scenery's surfaces, and how to look them up without aliasing."""

import cv2
import numpy as np

from .figures import pick_colour

PAVINGS = "b9b4aa a6a6a4 c9bba2 b39c88 9c9fa3 c2ab8e a98674"
LAWNS = "66873f 5a7d42 748c48"
LEAVES = "4c7334 3f6838 628239 577a40"
FACADES = "d9cdb8 c49a78 a8624c e3dccf b7b9bb d8b98a 9a8878"
SIDE = 1024  # texels; a power of two, so that halving keeps a texture seamless


class Texture:
    """An (H, W, 4) uint8 RGBA picture, premultiplied by alpha, that repeats every `width` metres across."""

    def __init__(self, picture: np.ndarray, width: float) -> None:
        self.texel = width / picture.shape[1]
        self.levels = [np.clip(picture, 0, 255).astype(np.uint8)]
        while min(self.levels[-1].shape[:2]) > 4:
            self.levels.append(
                cv2.resize(self.levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )

    def sample(self, across: np.ndarray, down: np.ndarray, footprint: np.ndarray) -> np.ndarray:
        """(H, W, 4) float32 at (H, W) float32 metres, for pixels that each cover `footprint` metres."""
        detail = np.log2(np.clip(footprint / self.texel, 1, 2 ** (len(self.levels) - 1)))
        colours = np.zeros((*across.shape, 4), np.float32)
        for level in range(int(detail.min()), int(np.ceil(detail.max())) + 1):
            weights = np.maximum(0, 1 - abs(detail - level))
            rows = np.flatnonzero(weights.any(1))
            if len(rows):
                band, texel = slice(rows[0], rows[-1] + 1), self.texel * 2**level
                x, y = across[band] / texel - 0.5, down[band] / texel - 0.5
                texels = cv2.remap(self.levels[level], x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
                colours[band] += texels * weights[band, :, None]
        return colours


def paving(rng: np.random.Generator) -> Texture:
    """Tiles, slabs or bricks, sometimes crossed by bands of another stone."""
    rows, columns, stagger = [(16, 16, 0), (16, 8, 1), (64, 32, 1), (32, 16, 1), (8, 8, 0)][rng.integers(5)]
    y, x = np.mgrid[:SIDE, :SIDE]
    row, y = np.divmod(y, SIDE // rows)
    column, x = np.divmod((x + stagger * (row % 2) * (SIDE // columns // 2)) % SIDE, SIDE // columns)
    stones = pick_colour(rng, PAVINGS) * rng.normal(1, 0.035, (rows, columns, 1))
    if rng.random() < 0.6:
        other = pick_colour(rng, PAVINGS) * 0.85 / stones.mean((0, 1))
        stones[:: rows // 2] *= other
        if not stagger:
            stones[np.arange(rows) % (rows // 2) > 0, :: columns // 2] *= other
    joints = 1 - 0.3 * ((x == 0) | (y == 0))
    wear = 1 + 0.02 * noise(rng, 8) + 0.012 * noise(rng, 64) + 0.02 * noise(rng, 512)
    return Texture(_opaque(stones[row, column] * (joints * wear)[..., None]), rng.uniform(9, 12))


def lawn(rng: np.random.Generator) -> Texture:
    blades = 1 + 0.04 * noise(rng, 16) + 0.04 * noise(rng, 128) + 0.09 * noise(rng, 512)
    dryness = 1 + noise(rng, 8)[..., None] * [0.06, 0.02, 0]
    return Texture(_opaque(pick_colour(rng, LAWNS) * blades[..., None] * dryness), 14)


def greenery(rng: np.random.Generator) -> Texture:
    """Trees behind a hedge, 48 m by 12 m, with the ground at row 0."""
    picture = np.zeros((SIDE // 2, 2 * SIDE, 4), np.uint8)
    scale = 2 * SIDE / 48

    def foliage(x: float, z: float, radius: float, colour: np.ndarray, leaves: int) -> None:
        spots = np.sqrt(rng.random(leaves)) * np.exp(2j * np.pi * rng.random(leaves))
        for spot, glint in zip(spots.tolist(), rng.normal(0.92, 0.11, leaves).tolist(), strict=True):
            shade = [*(colour * (glint + 0.28 * spot.imag + 0.1 * spot.real)), 255]
            centre = (
                round((x + radius * spot.real) * scale) % (2 * SIDE),
                round((z + radius * spot.imag) * scale),
            )
            cv2.circle(picture, centre, round(2 + 2 * radius), shade, -1)

    for x in np.arange(4, 48, 8) + rng.uniform(-1.5, 1.5, 6):
        height, colour = rng.uniform(3.6, 5), pick_colour(rng, LEAVES)
        fill(picture, scale, (x - 0.13, 0, 0.26, height), np.array([78, 62, 48]))
        for dx, dz in rng.uniform(-1, 1, (7, 2)):
            foliage(x + 1.2 * dx, height + 1.1 * dz, rng.uniform(0.8, 1.3), colour, 200)
    hedge = pick_colour(rng, LEAVES) * 0.85
    for x in np.arange(0, 48, 0.45):
        foliage(x, 0.35, rng.uniform(0.5, 0.65), hedge, 130)
    return Texture(picture, 48)


def buildings(rng: np.random.Generator) -> Texture:
    """A row of houses, 96 m by 24 m, with the ground at row 0."""
    picture = np.zeros((SIDE // 2, 2 * SIDE, 4), np.uint8)
    scale, bays, bay, storey = 2 * SIDE / 96, 5, 2.4, 3.1
    for first in range(0, 40, bays):
        wall, floors = pick_colour(rng, FACADES), rng.integers(2, 6)
        left, width, height = first * bay, bays * bay, floors * storey + 0.6
        fill(picture, scale, (left, 0, width, height), wall)
        for trim in ((left, 0, width, 0.5), (left, height - 0.4, width, 0.4), (left, 0, 0.15, height)):
            fill(picture, scale, trim, wall * 0.7)
        pane = rng.uniform(1.0, 1.7)
        for column, floor in np.ndindex(bays, floors):
            x, z = left + (column + 0.5) * bay - pane / 2, floor * storey + 1
            fill(picture, scale, (x - 0.1, z - 0.1, pane + 0.2, 1.8), np.array([228, 226, 220]))
            fill(picture, scale, (x, z, pane, 1.6), np.array([66, 84, 102]) * rng.uniform(0.7, 1.4))
    return Texture(picture, 96)


def fill(picture: np.ndarray, scale: float, box: tuple[float, ...], colour: np.ndarray) -> None:
    """Fills (x, z, width, height) metres, at `scale` texels per metre."""
    cv2.rectangle(picture, [round(length * scale) for length in box], [*colour.tolist(), 255], -1)


def noise(rng: np.random.Generator, cells: int) -> np.ndarray:
    """(SIDE, SIDE) smooth seamless noise of about unit strength, with `cells` bumps along a side."""
    margin = 2 * SIDE // cells
    coarse = np.pad(rng.standard_normal((cells, cells), np.float32), 2, "wrap")
    return cv2.resize(coarse, (SIDE + 2 * margin,) * 2, interpolation=cv2.INTER_CUBIC)[
        margin:-margin, margin:-margin
    ]


def _opaque(picture: np.ndarray) -> np.ndarray:
    return np.dstack([picture, np.full(picture.shape[:2], 255)])
