"""What a person looks like: a body and clothes, built from rounded cones.

A body's axes are x forward, y left and z up. Lengths are written for a person 1.75 m tall.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from .seeds import stream

MODEL_STATURE = 1.75
BALL_RADIUS = 0.11
ANKLE, KNEE, HIP, ELBOW, SHOULDER = 0.07, 0.49, 0.92, 1.11, 1.38  # heights
TRUNK, THIGH, SHIN, UPPER_ARM, FOREARM = 0, 1, 3, 5, 7  # bones; a right limb is its left one plus 1

# A part is the convex hull of two ellipsoids, its ends.
PART = np.dtype(
    [
        ("centres", float, (2, 3)),
        ("radii", float, (2, 3)),
        ("colour", float, 3),
        ("bone", int),
        ("side", float, 3),  # the direction in which it sticks out of the body
        ("layers", int, 2),  # its Layer when that side is turned away from the camera, and towards it
        ("solid", bool),  # if not, it only colours what lies under it
    ]
)

SKINS = "f6d3bb ecbf9f dfa882 c68b62 a56c48 80513a 5c3a2a"
HAIRS = "17130f 17130f 2b1d15 3f2a1c 5d3d24 86592f c7a566 8c4020 8f8d8b d2d0cc"
TOPS = (
    "f2f0ea f2f0ea 22242a 22242a 4a4f58 9aa0a8 233a63 3b72b8 8fb8de 1f7f82 3f7a4c 6b7245 e3b63c e0782f c23b34"
)
TOPS += " 7a2838 e79aae 70509a cdb48c 7a5638"
BOTTOMS = "1e2026 1e2026 26344f 35517c 5c7ea8 4a4d54 85888e b9a47e 565c3e 5a4030 dfdbd0 6e2c34"
SHOES = "18181a 18181a f0f0ee f0f0ee 55371f 7c7f86 27385c b23a32"
STRIPE_EDGES = {"stripes": [1.04, 1.1, 1.16, 1.22, 1.28, 1.34], "band": [1.17, 1.3]}  # heights


class Layer(IntEnum):
    """The order in which one body's parts are painted."""

    HIDDEN = 0
    BEHIND = 1
    FAR_LEG = 2
    NEAR_LEG = 3
    TORSO = 4
    IN_FRONT = 5
    HEAD = 6


@dataclass(frozen=True)
class Figure:
    """One person at rest.

    Attributes:
        stature: Metres.
        cadence, phase: The gait cycle's radians per second, and its radians at time 0.
        facing: (2,) the unit direction they face when standing still.
        parts: (P,) of PART, in the model's lengths.
    """

    stature: float
    cadence: float
    phase: float
    facing: np.ndarray
    parts: np.ndarray


@dataclass(frozen=True)
class Kit:
    """What a team wears: (3,) RGB colours, and a `style` that is "plain" or one of STRIPE_EDGES."""

    shirt: np.ndarray
    trim: np.ndarray
    shorts: np.ndarray
    socks: np.ndarray
    style: str


@lru_cache(maxsize=1024)
def figure(seed: int, person: int) -> Figure:
    rng = stream(seed, "figure", person)
    stature = float(np.clip(rng.normal(1.72, 0.09), 1.5, 1.95))
    phase, turn = rng.uniform(0, 2 * np.pi, 2)
    facing = np.array([np.cos(turn), np.sin(turn)])
    return Figure(stature, 2 * np.pi * rng.uniform(0.8, 0.97), phase, facing, _Tailor(rng).dress())


def athlete(rng: np.random.Generator, kit: Kit) -> Figure:
    """Someone in a kit. Their cadence is that of a walk."""
    stature = float(np.clip(rng.normal(1.81, 0.065), 1.65, 2.0))
    phase, turn = rng.uniform(0, 2 * np.pi, 2)
    facing = np.array([np.cos(turn), np.sin(turn)])
    return Figure(stature, 2 * np.pi * rng.uniform(0.85, 1), phase, facing, _Outfitter(rng, kit).dress())


def ball(height: float) -> Figure:
    """A football `height` metres off the ground. As a figure it is shaded and hidden like the players."""
    centres, radii = [(0, 0, height + BALL_RADIUS)] * 2, np.full((2, 3), BALL_RADIUS)
    part = centres, radii, (255, 255, 250), TRUNK, (0, 0, 0), (Layer.TORSO, Layer.TORSO), True
    return Figure(MODEL_STATURE, 0, 0, np.array([1.0, 0]), np.array([part], PART))


def pick_colour(rng: np.random.Generator, palette: str) -> np.ndarray:
    """(3,) RGB from 0 to 255, close to one of the palette's hex colours."""
    colour = np.array(list(bytes.fromhex(rng.choice(palette.split()))))
    return np.clip(colour * rng.uniform(0.9, 1.08) * rng.uniform(0.97, 1.03, 3), 0, 255)


class _Tailor:
    """Draws one person's looks. Within a layer, parts are added in painting order: from the ground up."""

    cap_share = 0.12

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.skin, self.hair, self.top, self.trim, self.bottom, self.shoes, self.bag = (
            pick_colour(rng, palette) for palette in (SKINS, HAIRS, TOPS, TOPS, BOTTOMS, SHOES, TOPS)
        )
        self.shins = self.skin
        self.girth = rng.triangular(0.88, 1.0, 1.3)
        self.shoulder = rng.uniform(0.165, 0.19) * self.girth**0.6
        self.legwear = rng.choice(["trousers", "shorts", "skirt"], p=[0.68, 0.16, 0.16])
        self.style = rng.choice(
            ["plain", "stripes", "band", "jacket", "coat"], p=[0.4, 0.16, 0.1, 0.22, 0.12]
        )
        self.long_sleeves = self.style in ("jacket", "coat") or rng.random() < 0.4
        self.parts: list[tuple[Any, ...]] = []

    def dress(self) -> np.ndarray:
        for left in (1, -1):
            self._leg(left)
        self._torso()
        self._bag()
        for left in (1, -1):
            self._arm(left)
        self._head()
        return np.array(self.parts, PART)

    def _add(
        self,
        colour: np.ndarray,
        *ends: tuple[float, ...],
        layers: tuple[Layer, Layer] = (Layer.TORSO, Layer.TORSO),
        side: tuple[float, float, float] = (0, 0, 0),
        bone: int = TRUNK,
        solid: bool = True,
    ) -> None:
        """Adds a part with one or two ends, each (x, y, z, radius along x, along y, along z)."""
        both = np.array([ends[0], ends[-1]])
        self.parts.append((both[:, :3], both[:, 3:], colour, bone, side, layers, solid))

    def _leg(self, left: int) -> None:
        def ring(z: float, radius: float, flatness: float = 1.0) -> tuple[float, ...]:
            radius *= self.girth**0.7
            return 0, left * (0.075 + 0.015 * z) * self.girth**0.7, z, radius, radius, radius * flatness

        def add(colour: np.ndarray, bone: int, *ends: tuple[float, ...]) -> None:
            layers = Layer.FAR_LEG, Layer.NEAR_LEG
            self._add(colour, *ends, layers=layers, side=(0, left, 0), bone=bone + (left < 0))

        y = ring(0, 0)[1]
        add(self.shoes, SHIN, (-0.01, y, 0.05, 0.055, 0.045, 0.05), (0.11, y, 0.032, 0.065, 0.047, 0.032))
        if self.legwear == "trousers":
            add(self.bottom, SHIN, ring(0.095, 0.048, 0.3), ring(KNEE, 0.064))
            add(self.bottom, THIGH, ring(KNEE, 0.064), ring(HIP, 0.088))
            return
        add(self.shins, SHIN, ring(0.1, 0.033, 0.5), ring(KNEE - 0.04, 0.056))
        add(self.skin, THIGH, ring(KNEE, 0.053), ring(HIP, 0.078))
        if self.legwear == "shorts":
            add(self.bottom, THIGH, ring(0.6, 0.078, 0.2), ring(HIP, 0.09))

    def _torso(self) -> None:
        def ring(z: float, extra: float = 0.0, height: float = 0.005) -> tuple[float, ...]:
            up = (z - 0.95) / 0.45
            depth, width = (
                (0.108 + 0.007 * up) * self.girth,
                0.163 * self.girth * (1 - up) + self.shoulder * up,
            )
            return 0, 0, z, depth + extra, width + extra, height

        self._add(self.bottom, ring(0.92, height=0.1), ring(1.02))
        if self.legwear == "skirt":
            self._add(self.bottom, (0, 0, self.rng.uniform(0.45, 0.65), 0.22, 0.22, 0.01), ring(1.02))
        hem = ring(0.7, 0.045) if self.style == "coat" else ring(self.rng.uniform(0.9, 1.0), 0.008)
        yoke = ring(1.385, height=0.105)
        self._add(self.top, hem, yoke)
        for k, z in enumerate(STRIPE_EDGES.get(self.style, [])):
            self._add(self.top if k % 2 else self.trim, ring(z, 0.004), yoke, solid=False)
        if self.style == "jacket":
            front, layers = 0.1 * self.girth, (Layer.HIDDEN, Layer.TORSO)
            shirt = (front, 0, hem[2], 0.01, 0.04, 0.01), (front - 0.02, 0, 1.43, 0.02, 0.055, 0.03)
            self._add(self.trim, *shirt, layers=layers, side=(1, 0, 0), solid=False)

    def _bag(self) -> None:
        kind, layers = self.rng.random(), (Layer.BEHIND, Layer.IN_FRONT)
        if kind < 0.2:
            back = -0.11 * self.girth - 0.06
            pack = (back, 0, 1.05, 0.085, 0.145, 0.06), (back + 0.01, 0, 1.33, 0.07, 0.125, 0.08)
            self._add(self.bag, *pack, layers=layers, side=(-1, 0, 0.3))
            for y in (-0.1, 0.1):
                strap = (0.1 * self.girth, 1.2 * y, 1.2, 0.01, 0.016, 0.02), (0.05, y, 1.45, 0.03, 0.02, 0.02)
                self._add(
                    0.7 * self.bag, *strap, layers=(Layer.HIDDEN, Layer.TORSO), side=(1, 0, 0), solid=False
                )
        elif kind < 0.35:
            y = self.shoulder + 0.075
            tote = (0, y, 0.5, 0.17, 0.055, 0.03), (0, y, 0.75, 0.14, 0.035, 0.02)
            self._add(self.bag, *tote, layers=layers, side=(0, 1, 0), bone=UPPER_ARM)

    def _arm(self, left: int) -> None:
        def ring(z: float, radius: float, flatness: float = 1.0) -> tuple[float, ...]:
            radius *= self.girth**0.6
            y = self.shoulder + np.interp(z, [0.8, ELBOW, SHOULDER], [0.05, 0.04, -0.005])
            return 0, left * y, z, radius, radius, radius * flatness

        def add(colour: np.ndarray, bone: int, *ends: tuple[float, ...]) -> None:
            layers = Layer.BEHIND, Layer.IN_FRONT
            self._add(colour, *ends, layers=layers, side=(0, left, 0.35), bone=bone + (left < 0))

        add(self.skin, FOREARM, ring(0.83, 0.035, 1.7))
        if self.long_sleeves:
            add(self.top, FOREARM, ring(0.89, 0.037, 0.4), ring(ELBOW, 0.047))
            add(self.top, UPPER_ARM, ring(ELBOW, 0.047), ring(SHOULDER, 0.054))
        else:
            add(self.skin, FOREARM, ring(0.88, 0.027), ring(ELBOW, 0.04))
            add(self.skin, UPPER_ARM, ring(ELBOW, 0.04), ring(1.3, 0.045))
            add(self.top, UPPER_ARM, ring(1.22, 0.053, 0.3), ring(SHOULDER, 0.054))

    def _head(self) -> None:
        always, if_turned = (Layer.HEAD, Layer.HEAD), (Layer.HIDDEN, Layer.HEAD)
        self._add(0.88 * self.skin, (0.01, 0, 1.485, 0.05, 0.05, 0.025), (0.01, 0, 1.58, 0.045, 0.045, 0.04))
        self._add(
            self.skin,
            (0.04, 0, 1.575, 0.06, 0.056, 0.06),
            (0.012, 0, 1.655, 0.095, 0.079, 0.085),
            layers=always,
        )
        for left in (1, -1):
            eye = 0.092, 0.033 * left, 1.635, 0.008, 0.012, 0.008
            self._add(0.3 * self.skin, eye, layers=if_turned, side=(1, 0.5 * left, -0.2), solid=False)
        reach = self.rng.choice(
            [1.62, 1.54, 1.4], p=[0.25, 0.35, 0.4] if self.legwear == "skirt" else [0.65, 0.15, 0.2]
        )
        ends = (
            (-0.035 - 0.25 * (1.62 - reach), 0, reach, 0.06, 0.08, 0.055),
            (-0.025, 0, 1.67, 0.08, 0.088, 0.07),
        )
        under = Layer.BEHIND if reach < 1.5 else Layer.TORSO
        self._add(self.hair, *ends, layers=(under, Layer.HEAD), side=(-1, 0, 0.6))
        if self.rng.random() < self.cap_share:
            self._add(0.8 * self.bag, (0.11, 0, 1.69, 0.075, 0.07, 0.008), layers=always, solid=False)
            self._add(
                self.bag,
                (0.005, 0, 1.69, 0.102, 0.088, 0.01),
                (0, 0, 1.705, 0.09, 0.08, 0.045),
                layers=always,
            )
        else:
            self._add(
                self.hair,
                (-0.03, 0, 1.675, 0.075, 0.086, 0.04),
                (0.005, 0, 1.708, 0.088, 0.076, 0.042),
                layers=always,
            )


class _Outfitter(_Tailor):
    """Dresses a lean person in a kit. Skin, hair and boots stay their own."""

    cap_share = 0.0

    def __init__(self, rng: np.random.Generator, kit: Kit) -> None:
        super().__init__(rng)
        self.top, self.trim, self.bottom, self.shins = kit.shirt, kit.trim, kit.shorts, kit.socks
        self.style, self.legwear, self.long_sleeves = kit.style, "shorts", rng.random() < 0.2
        self.girth = rng.uniform(0.95, 1.08)

    def _bag(self) -> None:
        pass
