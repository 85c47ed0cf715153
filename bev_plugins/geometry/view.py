"""A camera's picture, scaled or moved."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .camera import Camera
from .pixels import apply_affine, resize_matrix


@dataclass(frozen=True, eq=False)
class View:
    """A camera, and where its picture lies in the model's input.

    Attributes:
        size: (H, W) of the input.
        ori2input: (3, 3) affine map from the camera's pixels to the input's. Augmentation changes only this.
    """

    camera: Camera
    size: tuple[int, int]
    ori2input: np.ndarray = field(repr=False)

    @classmethod
    def of(cls, camera: Camera) -> Self:
        """The camera's picture as it is."""
        return cls(camera, camera.size, np.eye(3))

    def moved(self, old2new: np.ndarray, size: tuple[int, int] | None = None) -> Self:
        return replace(self, size=size or self.size, ori2input=old2new @ self.ori2input)

    def resized(self, size: tuple[int, int]) -> Self:
        """The view as a map of (H, W) holds it, such as the features of this input."""
        return self.moved(resize_matrix(size[1] / self.size[1], size[0] / self.size[0]), size)

    def original_pixels(self, shifts: np.ndarray | float = 0.0) -> np.ndarray:
        """(H, W, 2): the camera's pixel that each pixel of the input shows, once moved by `shifts`."""
        centres = np.stack(np.meshgrid(np.arange(self.size[1]), np.arange(self.size[0])), -1) + shifts
        return apply_affine(np.linalg.inv(self.ori2input), centres)

    def unit_matrix(self) -> np.ndarray:
        """(3, 3) from the camera's pixels to `grid_sample`'s coordinates: -1 to 1 across the input."""
        matrix = self.resized((2, 2)).ori2input  # spans -0.5 to 1.5
        matrix[:2, 2] -= 0.5
        return matrix

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[object, ...]:
        return self.camera, self.size, self.ori2input.tobytes()
