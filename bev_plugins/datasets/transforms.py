"""The steps from image files to a model's input.

Labels are in the world or in original pixels, so changes to the views never move them.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import InstanceData
from torch.nn import functional

from ..errors import InputError
from ..geometry import Ground, View, resize_matrix
from ..registry import TRANSFORMS
from ..structures import BEVDataSample
from .view_images import read_view_image

GREY = (128, 128, 128)


def decoded_record(
    views: Sequence[View], images: Sequence[np.ndarray], ground: Ground, input_size: tuple[int, int]
) -> dict[str, Any]:
    """The record of frame 0 as `LoadViews` leaves it, for (H, W, 3) images that are already in memory."""
    instant = {"sequence": views[0].camera.name, "frame": 0, "time": 0.0, "image_paths": ()}
    return {"views": views, "images": images, "ground": ground, "input_size": input_size, **instant}


@TRANSFORMS.register_module()
class LoadViews(BaseTransform):
    """Adds `images`, one (H, W, 3) uint8 RGB array per view."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        results["images"] = list(map(results.get("read", read_view_image), results["image_paths"]))
        for path, image, view in zip(
            results["image_paths"], results["images"], results["views"], strict=True
        ):
            height, width = view.camera.size
            if image.shape[:2] != (height, width):
                raise InputError(
                    f"{path} is {image.shape[1]} x {image.shape[0]}, but camera {view.camera.name} is "
                    f"calibrated for {width} x {height}. Use the images at their original size."
                )
        return results


@TRANSFORMS.register_module()
class ResampleViews(BaseTransform):
    """Fits each view into `input_size`, keeping its proportions, with grey below or to the right.

    This is the only resampling of an image: earlier transforms have just composed its `ori2input`.
    If the record has `antialias`, the image is first shrunk smoothly by the same factor.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        size = results["input_size"]
        canvases = np.empty((len(results["views"]), *size, 3), np.uint8)
        views = []
        for canvas, image, view in zip(canvases, results["images"], results["views"], strict=True):
            scale = min(size[0] / view.size[0], size[1] / view.size[1])
            views.append(view.moved(resize_matrix(scale, scale), size))
            image2input = views[-1].ori2input
            if results.get("antialias") and scale < 1:
                image, small2ori = _shrunk(image, scale)
                image2input = image2input @ small2ori
            cv2.warpAffine(image, image2input[:2], size[::-1], dst=canvas, borderValue=GREY)
        return {**results, "images": canvases, "views": tuple(views)}


def _shrunk(image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W, 3) image as Pillow would shrink it, and the (3, 3) map back to its own pixels."""
    height, width = (max(round(side * scale), 1) for side in image.shape[:2])
    planes = torch.tensor(image)[None].permute(0, 3, 1, 2)
    small = functional.interpolate(planes, (height, width), mode="bilinear", antialias=True)
    return small[0].permute(1, 2, 0).numpy(), resize_matrix(image.shape[1] / width, image.shape[0] / height)


@TRANSFORMS.register_module()
class PackViews(BaseTransform):
    """Gives `inputs`, (V, 3, H, W) uint8 RGB stored channels-last, and `data_samples`."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        keys = ("views", "ground", "sequence", "frame", "time", "image_paths")
        sample = BEVDataSample(metainfo={key: results[key] for key in keys})
        if "labelled_ground" in results:
            sample.set_metainfo({"labelled_ground": results["labelled_ground"]})
        if "people" in results:
            sample.gt_instances = InstanceData(**results["people"])
        images = torch.from_numpy(np.asarray(results["images"]))
        return {"inputs": images.permute(0, 3, 1, 2), "data_samples": sample}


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

    exposure, gamma, tint = 0.3, 0.3, 0.1

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        levels = np.linspace(0, 1, 256).reshape(256, 1, 1)
        for image in results["images"]:
            exposure, gamma, *tint = results["rng"].uniform(-1, 1, 5)
            gain = np.exp(exposure * self.exposure + np.array(tint) * self.tint)
            table = 255 * gain * levels ** np.exp(gamma * self.gamma)
            cv2.LUT(image, table.round().clip(0, 255).astype(np.uint8), dst=image)
        return results


@TRANSFORMS.register_module()
class RandomFeetNoise(BaseTransform):
    """Annotation error, as in BEVCrowdLocator's Figure 5: moves `feet`, and `positions` with them.

    A frame gets the same noise in every epoch. Feet that it would lift over the horizon stay as they are.

    Args:
        sigma: The standard deviation along each axis, in the camera's own pixels.
    """

    def __init__(self, sigma: float) -> None:
        if not 0 <= sigma < np.inf:
            raise InputError(f"RandomFeetNoise's sigma is {sigma}. Make it 0 or more pixels.")
        self.sigma = sigma

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "people" not in results:
            return results
        people, views = results["people"], results["views"]
        if len(views) != 1 or "feet" not in people:
            raise InputError("RandomFeetNoise needs one camera and feet labels. Take it out of the pipeline.")
        rng = np.random.default_rng([zlib.crc32(results["sequence"].encode()), results["frame"]])
        feet = people["feet"] + self.sigma * rng.standard_normal(people["feet"].shape)
        positions = views[0].camera.to_plane(feet[:, 0])
        lost = np.isnan(positions).any(1)
        feet[lost], positions[lost] = people["feet"][lost], people["positions"][lost]
        return {**results, "people": {**people, "feet": feet, "positions": positions}}
