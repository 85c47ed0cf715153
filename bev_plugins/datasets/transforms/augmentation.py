"""Random changes to the views. Labels, which are in the world or in original pixels, never move."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from ...registry import TRANSFORMS


@TRANSFORMS.register_module()
class RandomViewAffine(BaseTransform):
    """MVDeTr's view-coherent augmentation, drawn for each view. It goes before `ResampleViews`.

    Args:
        flip: The probability of a horizontal flip.
        scale: The range of the zoom about the centre.
        shift: The largest shift, as a share of the width and of the height.
    """

    def __init__(
        self, flip: float = 0.5, scale: tuple[float, float] = (0.6, 1.4), shift: float = 0.2
    ) -> None:
        self.flip, self.scale, self.shift = flip, scale, shift

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        views = tuple(view.moved(self._draw(results["rng"], view.size)) for view in results["views"])
        return {**results, "views": views}

    def _draw(self, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
        extent = np.array(size[::-1])
        centre = (extent - 1) / 2
        zoom = rng.uniform(*self.scale) * np.array([-1 if rng.random() < self.flip else 1, 1])
        matrix = np.diag([*zoom, 1])
        matrix[:2, 2] = centre - zoom * centre + rng.uniform(-self.shift, self.shift, 2) * extent
        return matrix


@TRANSFORMS.register_module()
class RandomDropViews(BaseTransform):
    """Leaves one of several cameras out, with probability `prob`. It goes before `LoadViews`."""

    def __init__(self, prob: float) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        count = len(results["views"])
        if count < 2 or results["rng"].random() >= self.prob:
            return results
        kept = np.delete(np.arange(count), results["rng"].integers(count))
        for key in ("views", "image_paths"):
            results[key] = tuple(results[key][index] for index in kept)
        for key in ("boxes", "feet", "heads"):
            if key in results.get("people", ()):
                results["people"] = {**results["people"], key: results["people"][key][:, kept]}
        return results


@TRANSFORMS.register_module()
class RandomViewColor(BaseTransform):
    """Changes each view's exposure, gamma and tint in place, by factors of up to exp(+-value)."""

    def __init__(self, exposure: float = 0.3, gamma: float = 0.3, tint: float = 0.1) -> None:
        self.exposure, self.gamma, self.tint = exposure, gamma, tint

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        levels = np.linspace(0, 1, 256).reshape(256, 1, 1)
        for image in results["images"]:
            exposure, gamma, *tint = results["rng"].uniform(-1, 1, 5)
            gain = np.exp(exposure * self.exposure + np.array(tint) * self.tint)
            table = 255 * gain * levels ** np.exp(gamma * self.gamma)
            cv2.LUT(image, table.round().clip(0, 255).astype(np.uint8), dst=image)
        return results
