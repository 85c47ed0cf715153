"""Background for the parts of a fixed camera's picture in which nobody is labelled."""

from functools import lru_cache
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from ..geometry import label_boxes
from ..limits import MOST_CAMERAS
from ..registry import TRANSFORMS
from .view_images import read_view_image

MARGIN = 0.2  # around a labelled person, as a share of their height in the picture


@TRANSFORMS.register_module()
class RandomEmptySite(BaseTransform):
    """With probability `prob`, shows only the labelled people, in front of the empty site.

    People may walk off the `labelled_ground`, so nothing there is learnt as background, and a post or a
    bush there could pass for a person. In this picture they are gone, so all of it is learnt. The empty
    site is the median of the record's `site_paths`, by camera. It goes after `LoadViews`.
    """

    def __init__(self, prob: float) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "site_paths" not in results or results["rng"].random() >= self.prob:
            return results
        del results["labelled_ground"]
        for index, (view, image) in enumerate(zip(results["views"], results["images"], strict=True)):
            site = _median_image(results["site_paths"][view.camera.name]).copy()
            boxes = label_boxes(view.camera, results["people"]["positions"])
            boxes += MARGIN * (boxes[:, 3:] - boxes[:, 1:2]) * (-1, -1, 1, 1)
            for left, top, right, bottom in boxes[np.isfinite(boxes).all(1)].clip(0).round().astype(int):
                site[top:bottom, left:right] = image[top:bottom, left:right]
            results["images"][index] = site
        return results


@lru_cache(maxsize=MOST_CAMERAS)
def _median_image(paths: tuple[str, ...]) -> np.ndarray:
    middle = len(paths) // 2
    return np.partition([read_view_image(path) for path in paths], middle, axis=0)[middle].copy()
