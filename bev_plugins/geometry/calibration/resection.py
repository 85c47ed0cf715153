"""The likeliest whole camera, lens included, that sees points of the ground at given pixels.

A plane fixes only eight of a camera's numbers, so the rest lean on what real cameras are like.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from ..camera import Camera
from ..fitting import fit_camera
from ..lenses import TsaiLens
from ..pixels import apply_affine
from .faults import HIGHEST

# The usual value and spread of: log(focal / long side), the principal point's two shifts in long sides,
# log(fx / fy), and the lens's bend, which is the share by which it draws the middle of a short edge inwards.
USUAL = np.array([0.0, 0.0, 0.0, 0.0, 0.01])
SPREAD = np.array([0.7, 0.04, 0.04, 0.01, 0.04])
TAILS = np.array([0.25, 0.25, 0.25, 0.25, 0.4])  # 0 is a bell curve; more lets good pairs show a rare camera
LONGEST_FOCAL = 8.0  # long sides
NO_PERSPECTIVE = (
    "no perspective, so the camera's height and tilt are unknown, and it is taken to look straight down. "
    "Only feet will be placed rightly. Unless it does look down, give pairs measured both near and far."
)


@dataclass(frozen=True)
class Resection:
    """A camera, and its misfit: the squared errors of the pixels and the priors, each in its own spread."""

    camera: Camera
    misfit: float
    freedom: int  # the misfit to expect, if the noise is as stated


def resect(
    name: str, size: tuple[int, int], pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray | float
) -> Resection | None:
    """Fits (N, 2) `pixels` and their (N, 2) `positions`. None if nothing fits.

    `noise` is in pixels, for all or for each. The camera is above the ground, of either handedness.
    """
    origin = positions.mean(0)
    scale = np.abs(positions - origin).max()
    local = (positions - origin) / scale  # small numbers, even from survey coordinates
    start = fit_camera(name, size, pixels, local, tolerance=size[1], strict=False)
    if start is None:
        return None
    long, middle = max(size), (np.array(size[::-1]) - 1) / 2

    def parts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, TsaiLens]:
        """From a turn (3), the origin's ideal point (2), the log of its scale, and the five with priors."""
        focal, aspect, depth = np.exp(np.clip([values[6], values[9] / 2, values[6] - values[5]], -20, 20))
        cx, cy = middle + long * values[7:9]
        cam2img = np.array([[long * focal * aspect, 0, cx], [0, long * focal / aspect, cy], [0, 0, 1]])
        rotation = cv2.Rodrigues(values[:3])[0] @ start.world2cam[:, :3]
        translation = np.append(values[3:5] / focal, 1) * depth
        return cam2img, np.column_stack([rotation, translation]), TsaiLens(float(values[10] * 4 * focal**2))

    def errors(values: np.ndarray) -> np.ndarray:
        cam2img, world2cam, lens = parts(values)
        seen = local @ world2cam[:, :2].T + world2cam[:, 3]
        drawn = apply_affine(cam2img, lens.distort(seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)))
        misses = np.where(np.isfinite(drawn), drawn - pixels, long)
        unusual = (values[6:] - USUAL) / SPREAD
        unusual /= (1 + (unusual / 2) ** 2) ** TAILS
        return np.concatenate([(misses.T / noise).ravel(), unusual])

    focal, (x, y, depth) = start.cam2img[0, 0] / long, start.world2cam[:, 3]
    if depth <= 0:
        return None
    first = [0, 0, 0, focal * x / depth, focal * y / depth, np.log(focal / depth), np.log(focal), *USUAL[1:]]
    fit = least_squares(errors, first, method="lm", x_scale="jac", max_nfev=60)
    cam2img, world2cam, lens = parts(fit.x)
    camera = Camera(name, size, cam2img, world2cam, lens)
    axes, centre = world2cam[:, :3] * [1, 1, np.sign(camera.centre[2])], camera.centre
    centre = np.append(centre[:2] * scale + origin, abs(centre[2]) * scale)
    camera = replace(camera, world2cam=np.column_stack([axes, -axes @ centre]))
    return Resection(camera, 2 * fit.cost, len(fit.fun) - len(fit.x))


def camera_with_homography(
    name: str, size: tuple[int, int], cam2img: np.ndarray, ground2img: np.ndarray
) -> Camera:
    """The camera above the ground that has those (3, 3) intrinsics, and just that (3, 3) homography.

    `ground2img` gives what is in view a positive depth. Unless the two agree, the axes are not quite square.
    """
    x, y, origin = np.linalg.solve(cam2img, ground2img).T
    up = np.cross(x, y)
    scale = np.sqrt(np.linalg.norm(up))
    up *= -np.sign(up @ origin) / scale
    return Camera(name, size, cam2img, np.column_stack([x, y, up, origin]) / scale)


def fit_affine(positions: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(3, 3): the map with no perspective that best takes (N, 2) positions to their (N, 2) pixels."""
    origin, middle = positions.mean(0), pixels.mean(0)
    linear = np.linalg.lstsq(positions - origin, pixels - middle)[0].T
    return np.vstack([np.column_stack([linear, middle - linear @ origin]), [0, 0, 1]])


def is_affine(positions: np.ndarray, pixels: np.ndarray, noise: np.ndarray) -> bool:
    """Whether such a map fits well within (N,) pixels of noise."""
    misses = np.linalg.norm(apply_affine(fit_affine(positions, pixels), positions) - pixels, axis=1)
    return bool(np.mean(misses / noise) < 0.5)


def lacks_perspective(camera: Camera) -> bool:
    """Whether a fitted camera has run off into the distance, as it does for an affine map."""
    return bool(camera.cam2img[0, 0] > LONGEST_FOCAL * max(camera.size) and camera.centre[2] > HIGHEST)


def overhead_camera(name: str, size: tuple[int, int], ground2img: np.ndarray) -> Camera:
    """For a homography with no perspective: an ordinary lens, which then looks straight down."""
    (height, width), focal = size, max(size)
    cam2img = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return camera_with_homography(name, size, cam2img, ground2img)
