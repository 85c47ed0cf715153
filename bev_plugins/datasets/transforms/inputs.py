"""From image files to a model's input."""

from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import InstanceData

from ...errors import InputError
from ...geometry import resize_matrix
from ...registry import TRANSFORMS
from ...structures import BEVDataSample
from ..view_images import read_view_image

GREY = (128, 128, 128)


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
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        size = results["input_size"]
        canvases = np.empty((len(results["views"]), *size, 3), np.uint8)
        views = []
        for canvas, image, view in zip(canvases, results["images"], results["views"], strict=True):
            scale = min(size[0] / view.size[0], size[1] / view.size[1])
            views.append(view.moved(resize_matrix(scale, scale), size))
            cv2.warpAffine(image, views[-1].ori2input[:2], size[::-1], dst=canvas, borderValue=GREY)
        return {**results, "images": canvases, "views": tuple(views)}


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
