"""Person detectors behind one interface. Their weights, and torch, load at the first picture."""

import re
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import SourceFileLoader
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...errors import InputError
from .conventions import DETR_ODDS, Detector, scored
from .hugging_face import DEFAULT_DETECTOR, HuggingFaceDetector
from .onnx_detector import OnnxDetector

__all__ = ["DEFAULT_DETECTOR", "Detector", "load_detector"]

SCORES_LIKE_DETR = 0.985  # a softmax detector gives most people this much, and YOLO nobody
BOX_FORMAT = "Return a row for each person: left, top, right, bottom in pixels, and a score from 0 to 1."


def load_detector(
    source: str | Path | Callable[[np.ndarray], Any] | Detector = DEFAULT_DETECTOR, device: str | None = None
) -> Detector:
    """From a function, `MODULE:FUNCTION`, `file.py:FUNCTION`, `hf://OWNER/NAME[@REVISION]` or a path."""
    if isinstance(source, Detector):
        return source
    if callable(source):
        return FunctionDetector(source)
    text = str(source)
    if text.startswith("hf://"):
        return HuggingFaceDetector(text, device)
    path = Path(text).expanduser()
    if path.suffix == ".py":
        raise InputError(f"Name the detector's function too, as in {text}:detect.")
    if text and path.exists():
        return (OnnxDetector if path.suffix.lower() == ".onnx" else HuggingFaceDetector)(path, device)
    if named := re.fullmatch(r"(.+\.py|\w[\w.]*):([\w.]+)", text):
        return load_detector(_import_function(*named.groups()))
    raise InputError(
        f"There is no detector {text}. Give a file, a folder, hf://OWNER/NAME, MODULE:FUNCTION or "
        "file.py:FUNCTION."
    )


class FunctionDetector(Detector):
    """A user's function from an (H, W, 3) uint8 RGB image to (N, 5) boxes in pixels, and scores."""

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self.function, self.name = function, getattr(function, "__name__", type(function).__name__)
        version = getattr(function, "fingerprint", None)
        self.fingerprint = None if version is None else f"{self.name} {version}"
        self._odds = DETR_ODDS

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        found = self.function(image.copy())  # it may draw on its picture
        try:
            boxes = np.array([row.tolist() if hasattr(row, "tolist") else row for row in found], np.float64)
        except TypeError, ValueError:
            raise self._refusal(f"a {type(found).__name__} that is not rows of numbers") from None
        if not boxes.size:
            return np.empty((0, 5))
        if boxes.shape[1:] != (5,):
            raise self._refusal(f"the shape {boxes.shape}")
        if not np.isfinite(boxes).all():
            raise self._refusal("NaN or infinity")
        if outside := [score for score in boxes[:, 4] if not 0 <= score <= 1]:
            raise self._refusal(f"a score of {outside[0]:g}")
        if boxes[:, 4].max() >= SCORES_LIKE_DETR:
            self._odds = 1
        boxes = scored(boxes[:, :4], boxes[:, 4], self._odds)
        if len(boxes) and 0 < boxes[:, :4].max() < 2:
            raise self._refusal("fractions of the picture")
        if (boxes[:, 2:4] < boxes[:, :2]).any():
            raise self._refusal("a box that ends before it starts, as x, y, width, height would")
        height, width = image.shape[:2]
        return boxes / (width, height, width, height, 1)

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"The detector {self.name} returned {fault}. {BOX_FORMAT}")


def _import_function(where: str, name: str) -> Any:
    """A file may import its neighbours, and a module may be in the current folder."""
    path = Path(where).expanduser().absolute()
    sys.path.append(str(path.parent))
    try:
        if path.suffix == ".py":  # under a name that no other module has
            module = sys.modules[str(path)] = ModuleType(str(path))
            module.__file__ = str(path)
            SourceFileLoader(str(path), str(path)).exec_module(module)
        else:
            module = import_module(where)
        function = attrgetter(name)(module)
    except (ImportError, AttributeError, OSError) as error:
        raise InputError(f"Cannot load the detector {where}:{name} ({error}). Check its name.") from None
    if not callable(function) and not isinstance(function, Detector):
        raise InputError(f"The detector {where}:{name} is a {type(function).__name__}. Name a function.")
    return function
