"""What detectors have in common: how a picture goes in, and what their classes, boxes and scores mean."""

import hashlib
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import expit, softmax

from ...errors import InputError

LOWEST_SCORE = 0.1
DETR_ODDS = 10  # DETR is trained with "no object" at a tenth of the weight, which multiplies its odds
COCO_PERSON = {80: 0, 91: 1}  # by the number of classes
PERSON_NAMES = ("person", "people", "pedestrian", "human")
GREY = 114
CONFIG_NAMES = ("config.json", "preprocessor_config.json")
USE_A_FUNCTION = "Call it from a function, and give that as file.py:FUNCTION (see docs/detectors.md)."


class Detector:
    """Finds the people in a picture."""

    fingerprint: str | None = None  # differs between any two sets of weights or code; None: store no boxes
    scales: bool = False  # whether `size` matters to it

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(N, 5) left, top, right, bottom as fractions of an (H, W, 3) uint8 RGB image, and score.

        `size` is the (H, W) at which people would be large enough. Scores are on DETR's scale: see `scored`.
        """
        raise NotImplementedError


def digest(paths: Iterable[Path]) -> str:
    """One hash of those of the files that exist."""
    total = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


@contextmanager
def blaming(source: object, action: str, fix: str) -> Iterator[None]:
    """Shortens the errors of a library that runs users' models. They share no base class."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = textwrap.shorten(str(error), 200) or type(error).__name__
        raise InputError(f"Cannot {action} {source} ({reason}). {fix}") from None


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    method = cv2.INTER_AREA if size[1] < image.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(image, size[::-1], interpolation=method)


def letterboxed(image: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The image at the top left of an (H, W) canvas, and (5,) factors for boxes that are fractions of it."""
    scale = np.divide(size, image.shape[:2]).min()
    height, width = (max(round(side * scale), 1) for side in image.shape[:2])
    canvas = np.full((*size, 3), GREY, np.uint8)
    canvas[:height, :width] = resized(image, (height, width))
    return canvas, np.array([size[1] / width, size[0] / height] * 2 + [1])


def read_config(path: Path) -> dict[str, Any]:
    """A model's JSON settings; empty if it has none."""
    with blaming(path, "read", "Correct it, or copy it again."):
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def canvas_size(preprocessing: Mapping[str, Any]) -> tuple[int, int] | None:
    """The (H, W) to which a Hugging Face model's pictures are padded, if they are."""
    size = preprocessing.get("do_pad") and preprocessing.get("pad_size")
    return (size["height"], size["width"]) if size else None


def takes_any_size(preprocessing: Mapping[str, Any]) -> bool:
    size = preprocessing.get("size")
    return not canvas_size(preprocessing) and not (isinstance(size, dict) and "height" in size)


def has_names(names: Mapping[Any, Any]) -> bool:
    """False where the classes have only the numbered placeholders that training tools give them."""
    return not all(re.fullmatch(r"(LABEL_|class)?\d+", str(name)) for name in names.values())


def person_classes(names: Mapping[Any, Any], count: int | None, source: object) -> list[int]:
    """The numbers of the classes that are people, by their names or else by how many classes there are."""
    if people := [int(key) for key, name in names.items() if str(name).strip().lower() in PERSON_NAMES]:
        return people
    if count == 1:
        return [int(next(iter(names), 0))]
    if has_names(names):
        raise InputError(f"{source} has no class named 'person'. {USE_A_FUNCTION}")
    if count in COCO_PERSON:
        return [COCO_PERSON[count]]
    raise InputError(
        f"{source} does not say which class is people. Give that in a config.json beside the weights, "
        'as in {"id2label": {"0": "person"}}.'
    )


def corners(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) left, top, right, bottom from centres, widths and heights."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])


def scored(boxes: np.ndarray, scores: np.ndarray, odds: float = DETR_ODDS) -> np.ndarray:
    """(M, 5) of the (N, 4) boxes that may be people, with scores on DETR's scale, which fusion expects."""
    rows = np.column_stack([boxes, odds * scores / (odds * scores + 1 - scores)])
    return rows[scores > LOWEST_SCORE].astype(np.float64)


def query_boxes(
    logits: np.ndarray, boxes: np.ndarray, names: Mapping[Any, Any], source: object
) -> np.ndarray:
    """(M, 5) people from a DETR-style model's (Q, C) logits and (Q, 4) centres and sizes.

    A column beyond the classes is "no object", for a softmax. Without it, each class has its own sigmoid.
    """
    people = person_classes(names, len(names), source)
    if logits.shape[1] == len(names) + 1:
        return scored(corners(boxes), softmax(logits, 1)[:, people].sum(1), odds=1)
    if logits.shape[1] == len(names):
        return scored(corners(boxes), expit(logits[:, people]).max(1))
    raise InputError(
        f"{source} has {logits.shape[1]} classes, but its config.json lists {len(names)}. List them all."
    )
