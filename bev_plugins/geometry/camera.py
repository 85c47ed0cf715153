"""The one camera type that every reader yields."""

import hashlib
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .lenses import LENSES, Lens, OpenCVLens
from .pixels import apply_affine, inside_image, resize_matrix

NEAREST_DEPTH = 1e-3  # metres


@dataclass(frozen=True, eq=False)
class Camera:
    """An immutable calibrated camera. Cameras with the same values are equal and hash alike.

    Attributes:
        size: (H, W) of its images, in pixels.
        cam2img: (3, 3) intrinsics.
        world2cam: (3, 4), from metres to OpenCV's camera axes. Visible points have positive depth; in a
            left-handed world the 3 x 3 block is therefore a reflection.
    """

    name: str
    size: tuple[int, int]
    cam2img: np.ndarray
    world2cam: np.ndarray
    lens: Lens = field(default_factory=OpenCVLens)

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", (int(self.size[0]), int(self.size[1])))
        for name, shape in (("cam2img", (3, 3)), ("world2cam", (3, 4))):
            matrix = np.array(getattr(self, name), dtype=np.float64).reshape(shape)
            matrix.flags.writeable = False
            object.__setattr__(self, name, matrix)

    @classmethod
    def looking_at(
        cls, name: str, size: tuple[int, int], centre: ArrayLike, target: ArrayLike, field_of_view: float
    ) -> Self:
        """An upright pinhole at `centre` (3,), facing `target` (3,), `field_of_view` radians wide."""
        forward = np.subtract(target, centre, dtype=np.float64)
        right = np.cross(forward, [0, 0, 1]) if forward[:2].any() else np.array([1.0, 0, 0])
        axes = np.stack([right, np.cross(forward, right), forward])
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        focal = size[1] / 2 / np.tan(field_of_view / 2)
        cam2img = np.array([[focal, 0, (size[1] - 1) / 2], [0, focal, (size[0] - 1) / 2], [0, 0, 1]])
        return cls(name, size, cam2img, np.column_stack([axes, -axes @ np.asarray(centre)]))

    @property
    def centre(self) -> np.ndarray:
        """(3,) position in the world, in metres."""
        return -np.linalg.solve(self.world2cam[:, :3], self.world2cam[:, 3])

    @property
    def is_reflected(self) -> bool:
        """Whether its world is left-handed."""
        return bool(np.linalg.det(self.world2cam[:, :3]) < 0)

    @cached_property
    def fingerprint(self) -> str:
        """Tells calibrations apart. It is the same at any resolution, and whatever a fit's last digits."""
        unit = self.resized((1, 1))
        values = np.r_[unit.cam2img.ravel(), unit.world2cam.ravel(), astuple(self.lens)]
        return hashlib.sha256((values.round(4) + 0.0).tobytes()).hexdigest()[:16]

    def depth(self, points: np.ndarray) -> np.ndarray:
        """(...,) metres along the optical axis, of (..., 3) world points."""
        return points @ self.world2cam[2, :3] + self.world2cam[2, 3]

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Projects (..., 3) world points.

        Returns:
            (..., 2) pixels, NaN behind the camera or beyond the lens model's reach, and (...,) whether
            each point is inside the image.
        """
        local = points @ self.world2cam[:, :3].T + self.world2cam[:, 3]
        depth = np.where(local[..., 2:] > NEAREST_DEPTH, local[..., 2:], np.nan)
        pixels = apply_affine(self.cam2img, self.lens.distort(local[..., :2] / depth))
        return pixels, inside_image(pixels, self.size)

    def project_plane(self, positions: np.ndarray, height: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """`project` for (..., 2) ground positions, lifted by `height` metres."""
        return self.project(np.concatenate([positions, np.full_like(positions[..., :1], height, float)], -1))

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 3) world directions through (..., 2) pixels, each of depth 1."""
        ideal = self.lens.undistort(apply_affine(np.linalg.inv(self.cam2img), pixels))
        local = np.concatenate([ideal, np.ones_like(ideal[..., :1])], -1)
        return local @ np.linalg.inv(self.world2cam[:, :3]).T

    def to_plane(self, pixels: np.ndarray, height: float = 0.0) -> np.ndarray:
        """(..., 2) metres where the rays of (..., 2) pixels meet a level plane; NaN beyond its horizon."""
        rays, centre = self.rays(pixels), self.centre
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = (height - centre[2]) / rays[..., 2:]
        return centre[:2] + rays[..., :2] * np.where((depth > 0) & np.isfinite(depth), depth, np.nan)

    def resized(self, size: tuple[int, int]) -> Self:
        """The same camera for its images scaled to (H, W)."""
        old2new = resize_matrix(size[1] / self.size[1], size[0] / self.size[0])
        return replace(self, size=size, cam2img=old2new @ self.cam2img)

    def with_positive_depth(self, watched: ArrayLike | None = None) -> Self:
        """Repairs a calibration whose visible points have negative depth, as MultiviewX's do.

        Negating the projection moves no pixel. Cues vote, since each alone fails for some real camera: up is
        up in the picture, the camera tilts down, and the (2,) `watched` ground position, if known, is in
        front. So an upright camera that only faces away stays as it is.
        """
        cues = [-self.world2cam[1, 2], -self.world2cam[2, 2]]
        if watched is not None:
            cues.append(self.depth(np.append(watched, 0.0)))
        return replace(self, world2cam=-self.world2cam) if np.sign(cues).sum() < 0 else self

    def to_dict(self) -> dict[str, Any]:
        """Plain data, which `from_dict` reads back exactly."""
        model = next(name for name, lens in LENSES.items() if isinstance(self.lens, lens))
        return {
            "name": self.name,
            "size": list(self.size),
            "cam2img": self.cam2img.tolist(),
            "world2cam": self.world2cam.tolist(),
            "lens_model": model,
            "lens": {name: float(value) for name, value in asdict(self.lens).items()},
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        lens = LENSES[data["lens_model"]](**data["lens"])
        return cls(data["name"], data["size"], data["cam2img"], data["world2cam"], lens)

    @cached_property
    def _values(self) -> tuple[object, ...]:
        return self.name, self.size, self.cam2img.tobytes(), self.world2cam.tobytes(), self.lens

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._values == other._values

    def __hash__(self) -> int:
        return hash(self._values)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # MMEngine deep-copies every sample's metainfo
