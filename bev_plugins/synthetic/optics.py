"""What a camera's lens and sensor do to a picture, so that everything else can be drawn for a pinhole."""

import cv2
import numpy as np

from ..geometry import Camera, OpenCVLens, apply_affine, resize_matrix

GRID_STEP = 8  # pixels between the points at which a lens is inverted
WIDEST_RAY = 6.0  # tangent of the angle to the axis
LARGEST_CANVAS = 2.0  # times the picture's width or height
NOISE_LEVELS = 5
NOISE_SHIFTS = 4096


class Optics:
    """Splits a camera into `pinhole`, which sees all that it sees, and the warp between their pictures."""

    def __init__(self, camera: Camera) -> None:
        self.pinhole = camera
        self._maps: tuple[np.ndarray, np.ndarray] | None = None
        if camera.lens == OpenCVLens():
            return
        height, width = camera.size
        grid = np.stack(np.meshgrid(*(np.arange(n // GRID_STEP + 3) for n in (width, height))), -1)
        pixels = apply_affine(resize_matrix(GRID_STEP, GRID_STEP), grid) - GRID_STEP
        ideal = camera.lens.undistort(apply_affine(np.linalg.inv(camera.cam2img), pixels))
        ideal[abs(ideal).max(-1) > WIDEST_RAY] = np.nan
        low, high = np.nanmin(ideal, (0, 1)), np.nanmax(ideal, (0, 1))
        focal = min(camera.cam2img[0, 0], *(LARGEST_CANVAS * np.array([width, height]) / (high - low)))
        cam2img = np.array([[focal, 0, -focal * low[0]], [0, focal, -focal * low[1]], [0, 0, 1]])
        columns, rows = np.ceil(focal * (high - low)) + 1
        self.pinhole = Camera(camera.name, (rows, columns), cam2img, camera.world2cam)
        sources = cv2.resize(
            apply_affine(cam2img, ideal).astype(np.float32), None, fx=GRID_STEP, fy=GRID_STEP
        )
        sources = np.nan_to_num(sources[GRID_STEP:, GRID_STEP:][:height, :width], nan=-9)
        self._maps = sources[..., 0].copy(), sources[..., 1].copy()

    def distort(self, image: np.ndarray) -> np.ndarray:
        """The camera's picture from the pinhole's. Pixels beyond the lens model's reach are black."""
        return image if self._maps is None else cv2.remap(image, *self._maps, cv2.INTER_LINEAR)


class Sensor:
    """For pictures of (H, W). `gains` are (3,), for RGB. Each frame's noise is cut from one stock."""

    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self.gains = rng.uniform(0.92, 1.08) * rng.uniform(0.97, 1.03, 3)
        self._noise = rng.integers(NOISE_LEVELS, size=3 * np.prod(size) + NOISE_SHIFTS, dtype=np.uint8)

    def add_noise(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Changes (H, W, 3) uint8 `image` in place, and returns it."""
        noise = self._noise[rng.integers(NOISE_SHIFTS) :][: image.size]
        return cv2.add(image, noise.reshape(image.shape), image)
