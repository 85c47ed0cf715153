"""A camera's exposure, tint and noise."""

import cv2
import numpy as np

NOISE_LEVELS = 5
NOISE_SHIFTS = 4096


class Sensor:
    """For pictures of (H, W). `gains` are (3,), for RGB. Each frame's noise is cut from one stock."""

    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self.gains = rng.uniform(0.92, 1.08) * rng.uniform(0.97, 1.03, 3)
        self._noise = rng.integers(NOISE_LEVELS, size=3 * np.prod(size) + NOISE_SHIFTS, dtype=np.uint8)

    def add_noise(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Changes (H, W, 3) uint8 `image` in place, and returns it."""
        noise = self._noise[rng.integers(NOISE_SHIFTS) :][: image.size]
        return cv2.add(image, noise.reshape(image.shape), image)
