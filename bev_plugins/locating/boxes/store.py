"""The slow part: running the detector on each picture, once only."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ...files import needing_room
from ...geometry import USUAL_STATURE, Camera, Ground, outlines
from .outlines import sizes

WANTED_SIZE = 120  # pixels, for people in the farthest fifth of the ground that a camera sees
AREAS = (576 * 720, 750 * 1333)  # DETR doubles people in smaller pictures, and was not trained on larger
GOOD_ENOUGH = 0.75  # stored boxes serve if their picture was this share of the width wanted now


class Detector(Protocol):
    fingerprint: str  # differs between any two sets of weights

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """(N, 5) left, top, right, bottom as fractions of an (H, W, 3) RGB image, and score."""


def input_size(camera: Camera, ground: Ground) -> tuple[int, int]:
    """The (H, W) at which the camera's pictures are shown to the detector."""
    places = ground.spots()
    places = places[camera.project_plane(places)[1]]
    seen = sizes(outlines(camera, np.insert(places, 2, USUAL_STATURE, 1)))
    scale = WANTED_SIZE / max(np.percentile(seen, 20), 1) if len(seen) else 1
    scale = np.clip(scale, *np.sqrt(np.divide(AREAS, np.prod(camera.size))))
    return round(camera.size[0] * scale), round(camera.size[1] * scale)


class BoxStore:
    """The detector's boxes, kept in a file that grows by a line for each picture.

    A line's key is a hash of the pixels and the weights, so nothing else can be mistaken for them. A line
    that a kill or a full disk cut short is not JSON, and its picture is simply done again.
    """

    def __init__(self, path: Path, detector: Detector) -> None:
        self.path, self.detector = path, detector
        self._known: dict[str, tuple[int, np.ndarray]] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                key, width, boxes = json.loads(line)
                self._known[key] = int(width), np.array(boxes, np.float64).reshape(len(boxes), 5)

    def boxes(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(N, 5) left, top, right, bottom in the image's pixels, and score, as seen at `size` (H, W)."""
        digest = hashlib.sha256(f"{self.detector.fingerprint} {image.shape}".encode())
        digest.update(image.tobytes())
        key = digest.hexdigest()
        if key not in self._known or self._known[key][0] < GOOD_ENOUGH * size[1]:
            method = cv2.INTER_AREA if size[1] < image.shape[1] else cv2.INTER_CUBIC
            boxes = self.detector(cv2.resize(image, size[::-1], interpolation=method)).round(5)
            with needing_room(self.path), self.path.open("a") as file:
                file.write("\n" + json.dumps([key, size[1], boxes.tolist()]))
            self._known[key] = size[1], boxes
        height, width = image.shape[:2]
        return self._known[key][1] * (width, height, width, height, 1) - (0.5, 0.5, 0.5, 0.5, 0)
