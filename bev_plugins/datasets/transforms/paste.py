"""More crowding and occlusion for fixed cameras, from the frames already labelled."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from scipy.spatial.distance import cdist

from ...geometry import Camera
from ...registry import TRANSFORMS
from ..view_images import read_view_image

BACKGROUND_FRAMES = 15
FOREGROUND_CONTRAST = 22  # grey levels
PERSONAL_SPACE = 0.4  # metres


@TRANSFORMS.register_module()
class RandomPastePeople(BaseTransform):
    """Adds the people of another frame where they stood, with nearer people hiding farther ones.

    A person is whatever differs from the background inside their box, so what hid them still does.
    It needs `boxes` and the dataset's `draw_record`, and goes straight after `LoadViews`.
    """

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob
        self._backgrounds: dict[Camera, np.ndarray] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if results["rng"].random() >= self.prob:
            return results
        other = results["draw_record"](results["rng"])
        own, added = results["people"], other["people"]
        clash = (cdist(own["positions"], added["positions"]) < PERSONAL_SPACE).any()
        if clash or other["views"] != results["views"]:
            return results
        for index, (view, image) in enumerate(zip(results["views"], results["images"], strict=True)):
            background = self._background(view.camera, index, results["draw_record"])
            source = read_view_image(other["image_paths"][index])
            depths = [
                _depth(each, background, people, view.camera, index)
                for each, people in ((source, added), (image, own))
            ]
            cv2.copyTo(source, np.less(*depths).view(np.uint8), image)
        return {**results, "people": {key: np.concatenate([own[key], added[key]]) for key in own}}

    def _background(
        self, camera: Camera, index: int, draw_record: Callable[..., dict[str, Any]]
    ) -> np.ndarray:
        if camera not in self._backgrounds:
            rng = np.random.default_rng(0)  # the same in every worker
            images = [
                read_view_image(draw_record(rng)["image_paths"][index]) for _ in range(BACKGROUND_FRAMES)
            ]
            self._backgrounds[camera] = np.median(images, axis=0).astype(np.uint8)
        return self._backgrounds[camera]


def _depth(
    image: np.ndarray, background: np.ndarray, people: dict[str, np.ndarray], camera: Camera, index: int
) -> np.ndarray:
    """(H, W) metres from the camera to the person in each pixel; infinite where there is nobody."""
    depth = np.full(image.shape[:2], np.inf, np.float32)
    distances = np.linalg.norm(people["positions"] - camera.centre[:2], axis=1)
    for box, distance in zip(people["boxes"][:, index], distances, strict=True):
        left, top, right, bottom = np.nan_to_num(box + np.array([-3, -3, 4, 4])).clip(min=0).astype(int)
        area = np.s_[top:bottom, left:right]
        if depth[area].size:
            differs = (cv2.absdiff(image[area], background[area]).max(2) > FOREGROUND_CONTRAST).view(np.uint8)
            person = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
            depth[area][person] = np.minimum(depth[area][person], distance)
    return depth
