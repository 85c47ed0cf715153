"""Person detectors behind one interface. Their weights, and torch, load at the first picture."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import InputError

DEFAULT_DETECTOR = "hf://facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
BOX_FORMAT = "Return a row for each person: left, top, right, bottom in pixels, and a score from 0 to 1."


class Detector:
    """Finds the people in a picture."""

    fingerprint: str | None = None  # differs between any two sets of weights or code; None: store no boxes
    scales: bool = False  # whether `size` matters to it

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(N, 5) left, top, right, bottom as fractions of an (H, W, 3) uint8 RGB image, and score.

        `size` is the (H, W) at which people would be large enough.
        """
        raise NotImplementedError


def load_detector(
    source: str | Path | Callable[[np.ndarray], Any] | Detector = DEFAULT_DETECTOR, device: str | None = None
) -> Detector:
    """From `hf://OWNER/NAME[@REVISION]`, a file, a function, `MODULE:FUNCTION` or `file.py:FUNCTION`."""
    if isinstance(source, Detector):
        return source
    if callable(source):
        return FunctionDetector(source)
    if str(source).startswith("hf://") or Path(source).expanduser().is_file():
        return DetrDetector(str(source), device)
    if named := re.fullmatch(r"(.+\.py|\w[\w.]*):([\w.]+)", str(source)):
        return load_detector(_import_function(*named.groups()))
    raise InputError(
        f"There is no detector {source}. Give a file, hf://OWNER/NAME, MODULE:FUNCTION or file.py:FUNCTION."
    )


class DetrDetector(Detector):
    scales = True

    def __init__(self, source: str, device: str | None) -> None:
        self.source, self.device = source, device

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        if re.fullmatch(r"hf://.+@[0-9a-f]{40}", self.source):
            return self.source
        with (self._weights if "://" in self.source else Path(self.source).expanduser()).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def _weights(self) -> Path:
        from ...models.backbones.pretrained import find_weights

        return find_weights(self.source, "pass it with --detector FILE")

    @cached_property
    def _network(self) -> Callable[[np.ndarray], np.ndarray]:
        from .detr import PersonDetector

        return PersonDetector(self._weights, self.device)

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        method = cv2.INTER_AREA if size[1] < image.shape[1] else cv2.INTER_CUBIC
        return self._network(cv2.resize(image, size[::-1], interpolation=method))


class FunctionDetector(Detector):
    """A user's function from an (H, W, 3) uint8 RGB image to (N, 5) boxes in pixels, and scores."""

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self.function, self.name = function, getattr(function, "__name__", type(function).__name__)
        fingerprint = getattr(function, "fingerprint", None)
        self.fingerprint = None if fingerprint is None else str(fingerprint)

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        found = self.function(image.copy())  # it may draw on its picture
        boxes = np.array(found.tolist() if hasattr(found, "tolist") else found, np.float64)
        if not boxes.size:
            return np.empty((0, 5))
        if boxes.shape[1:] != (5,):
            raise InputError(f"The detector {self.name} returned the shape {boxes.shape}. {BOX_FORMAT}")
        height, width = image.shape[:2]
        return boxes / (width, height, width, height, 1)


def _import_function(module: str, name: str) -> Any:
    """As Python would run it: a file finds its neighbours, and a module is sought in the current folder."""
    path = Path(module).expanduser()
    folder, module = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
    sys.path.insert(0, str(folder.resolve()))
    try:
        return attrgetter(name)(import_module(module))
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot load the detector {path}:{name}: {error}.") from None
