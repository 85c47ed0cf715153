"""Pictures of a stadium's surfaces, all at one scale."""

from string import ascii_uppercase

import cv2
import numpy as np

from ..geometry import GroundGrid
from ..geometry.pitch import HALF_LENGTH, PITCH_AREA
from .figures import HAIRS, SKINS, TOPS, pick_colour
from .textures import fill, noise

TEXEL = 0.05  # metres
TURF = PITCH_AREA  # mirrored beyond its edges
GRASSES = "4f8a3a 5c9440 44783a 6a9445 3f8548 74903f"
MIDDLE_SHADE = 128


def turf(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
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


def boards(rng: np.random.Generator) -> np.ndarray:
    """(H, W, 3) uint8 RGB advertisements, 1 m high, that repeat across."""
    panels = []
    for _ in range(7):
        colour, word = pick_colour(rng, TOPS), "".join(rng.choice(list(ascii_uppercase), rng.integers(4, 9)))
        panel = np.full((round(1 / TEXEL), 18 * len(word) + 20, 3), colour, np.uint8)
        ink = (20, 20, 30) if colour.mean() > 130 else (245, 245, 240)
        panels.append(cv2.putText(panel, word, (20, 16), cv2.FONT_HERSHEY_DUPLEX, 0.65, ink, 2, cv2.LINE_AA))
    return np.hstack(panels)


def spectators(rng: np.random.Generator) -> np.ndarray:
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
