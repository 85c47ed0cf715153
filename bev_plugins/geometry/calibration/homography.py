"""A camera from a homography, which may map either way, with pixels in either order."""

from dataclasses import dataclass, replace

import numpy as np

from ..camera import Camera
from ..ground import Ground
from ..pixels import inside_image
from .conventions import CHOICES, fault_on, mounting_cost
from .parameters import Parameter
from .picture_size import CONVINCING, SUGGESTIVE, Size, scaled_sizes, size_question
from .resection import NO_PERSPECTIVE, camera_with_homography, lacks_perspective, overhead_camera, resect
from .result import Calibration

GRID = np.mgrid[0.05:0.95:5j, 0.05:0.95:5j].reshape(2, -1).T  # shares of the picture
NOISE = 0.004  # long sides by which a real homography may miss any pinhole
UNSQUARE = 0.05  # by which a real homography's axes may miss a right angle, or equal lengths
UPRIGHT = -1.5  # the mounting cost of a camera that is upright, at most
ORDINARY = 4.0  # the misfit of an ordinary camera, at most
FLAT = np.inf  # the misfit of a map with no perspective
SWAP = np.eye(3)[[1, 0, 2]]
LAYOUTS = (
    "Give the camera 'homography': uv_to_xy or xy_to_uv if its pixels are (column, row), as OpenCV's and "
    "UCY's are; vu_to_xy or xy_to_vu if they are (row, column), as ETH's are."
)


@dataclass(frozen=True)
class Homography:
    """A file's matrix, and what else is known of its camera.

    Attributes:
        size: (H, W) of the pictures that it is for.
        to_corner: (3, 3) from its pixels to those counted from the top left.
        unit: Of its positions, in metres.
        cam2img: (3, 3), if the file has one.
    """

    source: Parameter
    name: str
    size: Size
    to_corner: np.ndarray
    unit: float
    cam2img: np.ndarray | None
    ground: Ground | None

    def calibrate(self, layout: str | None, is_size_known: bool) -> Calibration:
        """Without a `layout`, one is taken if it gives an ordinary camera, and the others clearly do not."""
        if np.linalg.matrix_rank(self.source.numbers().reshape(3, 3)) < 3:
            raise self.source.fault("has no inverse, so it is no homography. Correct it")
        fits = {each: self._fit(each) for each in ([layout] if layout else CHOICES["homography"])}
        ranked = sorted(fits, key=lambda each: fits[each][1])
        possible = [each for each in ranked if not fault_on(self.ground, fits[each][0], self.unit)]
        camera, misfit = fits[(possible or ranked)[0]]
        if not possible and not layout:
            return Calibration(
                camera,
                f"{self.source.path}: read as a homography, in either direction, it shows no camera over the "
                "area. Its positions must be in the coordinates of 'ground', and in metres unless 'unit' "
                f"says otherwise: not in degrees, or the pixels of a plan. {LAYOUTS}",
            )
        is_close = any(fits[each][1] < misfit + SUGGESTIVE for each in possible[1:])
        if not layout and (is_close or misfit > ORDINARY or mounting_cost(camera) > UPRIGHT):
            return Calibration(
                camera,
                f"{self.source.path} is a homography, which says neither which way it maps nor the order of "
                f"its pixels. {LAYOUTS} It could be {' or '.join(possible)}.",
            )
        if layout and not is_size_known and (other := self._likelier_size(layout, misfit)):
            return Calibration(camera, size_question(f"{self.source.path} seems to be", other, self.size))
        warnings = (f"{self.source.path} shows {NO_PERSPECTIVE}",) if misfit == FLAT else ()
        return Calibration(camera, fault_on(self.ground, camera, self.unit), warnings)

    def _fit(self, layout: str) -> tuple[Camera, float]:
        """The camera, and how unusual it is."""
        ground2img = self._ground2img(layout)
        if self.cam2img is not None:
            camera = camera_with_homography(self.name, self.size, self.cam2img, ground2img)
            axes = camera.world2cam[:, :3]
            return camera, float(np.square((axes.T @ axes - np.eye(3)) / UNSQUARE).max())
        pixels = GRID * self.size[::-1]
        mapped = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(ground2img).T
        near = mapped[:, 2] > 0.1 * mapped[:, 2].max()  # well below the horizon
        positions = mapped[near, :2] / mapped[near, 2:]
        noise = NOISE * max(self.size)
        fit = resect(self.name, self.size, pixels[near], positions, noise) if near.sum() > 4 else None
        if fit is None or lacks_perspective(fit.camera):
            return overhead_camera(self.name, self.size, ground2img), FLAT
        return camera_with_homography(self.name, self.size, fit.camera.cam2img, ground2img), fit.misfit

    def _ground2img(self, layout: str) -> np.ndarray:
        """(3, 3) from metres to pixels. What is in view has a positive depth."""
        matrix = self.source.numbers().reshape(3, 3)
        matrix = matrix if layout.startswith("xy") else np.linalg.inv(matrix)
        matrix = self.to_corner @ (SWAP @ matrix if "vu" in layout else matrix) / [self.unit, self.unit, 1]
        side = np.linalg.solve(matrix, [self.size[1] / 2, self.size[0] * 0.9, 1])[2]
        if self.ground:
            mapped = self.ground.spots() @ matrix[:, :2].T + matrix[:, 2]
            with np.errstate(divide="ignore", invalid="ignore"):
                side = (
                    np.sign(mapped[inside_image(mapped[:, :2] / mapped[:, 2:], self.size), 2]).sum() or side
                )
        return -matrix if side < 0 else matrix

    def _likelier_size(self, layout: str, misfit: float) -> Size | None:
        if self.cam2img is not None or not CONVINCING < misfit < FLAT:
            return None
        misfits = {size: replace(self, size=size)._fit(layout)[1] for size in scaled_sizes(self.size)}
        best = min(misfits, key=misfits.__getitem__)
        return best if misfit - misfits[best] > CONVINCING else None
