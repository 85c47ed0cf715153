"""Lens distortion, between (..., 2) ideal and distorted points on the plane at depth 1.

Far from the axis a fitted polynomial turns back, and would put points from outside the field of view into
the picture. Such points come out as NaN.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import Polynomial


@dataclass(frozen=True)
class OpenCVLens:
    """OpenCV's radial and tangential model, in its order of coefficients. All zeros is a pinhole."""

    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    k4: float = 0.0
    k5: float = 0.0
    k6: float = 0.0

    def distort(self, ideal: np.ndarray) -> np.ndarray:
        if self == OpenCVLens():
            return ideal
        gain, shift = self._terms(ideal)
        unfolded = np.square(ideal).sum(-1, keepdims=True) < self._fold
        return np.where(unfolded, ideal * gain + shift, np.nan)

    def undistort(self, distorted: np.ndarray) -> np.ndarray:
        ideal = distorted
        with np.errstate(all="ignore"):
            for _ in range(200):
                missed = np.abs(self.distort(ideal) - distorted).max(-1, keepdims=True)
                if not (missed > 1e-12).any():
                    break
                gain, shift = self._terms(ideal)
                ideal = (distorted - shift) / gain
        return np.where(missed < 1e-6, ideal, np.nan)

    def _terms(self, ideal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The radial gain (..., 1) and the tangential shift (..., 2)."""
        x, y = ideal[..., :1], ideal[..., 1:]
        r2 = x * x + y * y
        above, below = self._radial
        shift_x = 2 * self.p1 * x * y + self.p2 * (r2 + 2 * x * x)
        shift_y = 2 * self.p2 * x * y + self.p1 * (r2 + 2 * y * y)
        return above(r2) / below(r2), np.concatenate([shift_x, shift_y], -1)

    @cached_property
    def _radial(self) -> tuple[Polynomial, Polynomial]:
        return Polynomial([1, self.k1, self.k2, self.k3]), Polynomial([1, self.k4, self.k5, self.k6])

    @cached_property
    def _fold(self) -> float:
        """The squared ideal radius at which the distorted radius stops growing."""
        above, below = self._radial
        slope = above * below + Polynomial([0, 2]) * (above.deriv() * below - above * below.deriv())
        radial = min(_first_root(slope), _first_root(below))
        tangential = 6 * np.hypot(self.p1, self.p2)
        return float(min(radial, tangential**-2 if tangential else np.inf))


@dataclass(frozen=True)
class TsaiLens:
    """ideal = distorted * (1 + kappa |distorted|^2), where kappa is Tsai's kappa1 times focal^2."""

    kappa: float

    def distort(self, ideal: np.ndarray) -> np.ndarray:
        # The cubic's root in closed form. Past the fold of a negative kappa, arcsin gives NaN.
        scaled = 1.5 * np.sqrt(3 * abs(self.kappa)) * np.linalg.norm(ideal, axis=-1, keepdims=True)
        scaled = np.maximum(scaled, 1e-12)
        with np.errstate(invalid="ignore"):
            root = np.sinh(np.arcsinh(scaled) / 3) if self.kappa > 0 else np.sin(np.arcsin(scaled) / 3)
        return ideal * (3 * root / scaled)

    def undistort(self, distorted: np.ndarray) -> np.ndarray:
        bend = self.kappa * np.square(distorted).sum(-1, keepdims=True)
        return np.where(bend > -1 / 3, distorted * (1 + bend), np.nan)


@dataclass(frozen=True)
class FisheyeLens:
    """cv2.fisheye's model: the distorted radius is a polynomial of the angle from the axis, up to 90°."""

    k1: float
    k2: float
    k3: float
    k4: float

    def distort(self, ideal: np.ndarray) -> np.ndarray:
        radius = np.maximum(np.linalg.norm(ideal, axis=-1, keepdims=True), 1e-12)
        angle = np.arctan(radius)
        return np.where(angle < self._widest, ideal * self._radius(angle) / radius, np.nan)

    def undistort(self, distorted: np.ndarray) -> np.ndarray:
        radius = np.maximum(np.linalg.norm(distorted, axis=-1, keepdims=True), 1e-12)
        angles = np.linspace(0, self._widest, 1000)
        angle = np.interp(radius, self._radius(angles), angles, right=np.nan)
        for _ in range(2):  # Newton's method polishes what the table gave
            angle -= (self._radius(angle) - radius) / self._radius.deriv()(angle)
        return distorted * np.tan(angle) / radius

    @cached_property
    def _radius(self) -> Polynomial:
        return Polynomial([0, 1, 0, self.k1, 0, self.k2, 0, self.k3, 0, self.k4])

    @cached_property
    def _widest(self) -> float:
        """Just short of the angle at which the radius stops growing, or the ideal plane ends."""
        return min(_first_root(self._radius.deriv()), np.pi / 2) - 1e-3


def _first_root(polynomial: Polynomial) -> float:
    """The least positive one, or infinity."""
    roots = polynomial.trim().roots()
    return float(roots.real[(np.abs(roots.imag) < 1e-9) & (roots.real > 0)].min(initial=np.inf))


Lens = OpenCVLens | TsaiLens | FisheyeLens
LENSES: dict[str, type[Lens]] = {"opencv": OpenCVLens, "tsai": TsaiLens, "fisheye": FisheyeLens}
