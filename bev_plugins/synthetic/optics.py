"""Lens distortion of whole pictures, so that everything else can be drawn for a pinhole."""

import cv2
import numpy as np

from ..geometry import Camera, OpenCVLens, apply_affine, resize_matrix

GRID_STEP = 8  # pixels between the points at which a lens is inverted
WIDEST_RAY = 6.0  # tangent of the angle to the axis
LARGEST_CANVAS = 2.0  # times the picture's width or height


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
