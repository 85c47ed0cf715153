"""A detector's boxes, made from the true ones with noise."""

import cv2
import numpy as np

from bev_plugins.locating.boxes.detectors import Detector
from bev_plugins.locating.boxes.measures import clipped


def noisy_boxes(camera, positions, stature, rng, noise=0.01):
    crowns = np.insert(positions, 2, stature, 1)
    feet, half = (
        camera.project_plane(positions)[0],
        0.14 * stature * camera.cam2img[0, 0] / camera.depth(crowns),
    )
    boxes = np.column_stack(
        [feet[:, 0] - half, camera.project(crowns)[0][:, 1], feet[:, 0] + half, feet[:, 1]]
    )
    boxes[((boxes[:, 2:] <= 0) | (boxes[:, :2] >= np.subtract(camera.size[::-1], 1))).any(1)] = np.nan
    towards = camera.centre[:2] - positions
    toes = positions + 0.1 * towards / np.linalg.norm(towards, axis=1, keepdims=True)
    boxes[:, 3] = camera.project_plane(toes)[0][:, 1]
    # Off the image's middle people lean, and a detector centres its box on the body.
    lean = camera.project_plane(positions, 0.6 * stature)[0] - camera.project_plane(positions)[0]
    boxes[:, [0, 2]] += lean[:, :1]
    boxes = boxes[np.isfinite(boxes).all(1)]
    boxes += rng.normal(0, noise, boxes.shape) * (boxes[:, 3:] - boxes[:, 1:2])
    return np.column_stack([clipped(camera, boxes), np.full(len(boxes), 0.99)])


class MockDetector(Detector):
    """Recognises each picture of a rendered site, at any size."""

    fingerprint, scales = "mock", True

    def __init__(self, site, scene):
        rng = np.random.default_rng(0)
        self.calls, self.fail_at, self.pictures, self.boxes = 0, None, [], []
        for instant, crowd in zip(scene.instants(), site.crowds, strict=True):
            for camera in scene.cameras:
                boxes = noisy_boxes(camera, crowd.positions, 1.75, rng)
                boxes[:, :4] = (boxes[:, :4] + 0.5) / np.tile(camera.size[::-1], 2)
                self.pictures.append(thumbnail(instant.images[camera.name]))
                self.boxes.append(boxes)

    def detect(self, image, size):
        if self.calls == self.fail_at:
            raise KeyboardInterrupt
        self.calls += 1
        return self.boxes[np.square(self.pictures - thumbnail(image)).sum((1, 2, 3)).argmin()]


def thumbnail(image):
    return cv2.resize(image, (40, 24), interpolation=cv2.INTER_AREA).astype(float)
