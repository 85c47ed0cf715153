"""What a model's training pictures looked like, which camera health compares new ones with."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..datasets.view_images import read_view_image
from ..errors import InputError
from ..footage.thumbnails import FLAT, HEIGHT, WIDTH, edges, levels, thumbnail
from ..frames import spread_evenly

FRAMES = 16  # of each dataset
DARKEST = 48.0  # a model has seen few pictures, and fails in the dark long before a public detector
DIMMED = 0.5  # the share of the training pictures' light that it copes with
STEPS = 64  # to a unit of `edges`, as they are stored


@dataclass(frozen=True)
class Scenery:
    """`darkest` is a locator's. `backgrounds` are fixed cameras' mean `edges`, by their fingerprints."""

    darkest: float = DARKEST
    backgrounds: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, datasets: Sequence[Any], fixed_cameras: bool) -> Self:
        looks, darkest = defaultdict(list), DARKEST
        for dataset in datasets:
            for record in map(dataset.get_data_info, spread_evenly(range(len(dataset)), FRAMES)):
                for view, path in zip(record["views"], record["image_paths"], strict=True):
                    with suppress(InputError):  # a user's own pipeline may read other kinds of file
                        low, high = levels(small := thumbnail(read_view_image(path)))
                        if high - low >= FLAT:
                            darkest = min(darkest, DIMMED * float(high))
                            if fixed_cameras:
                                looks[view.camera.fingerprint].append(edges(small))
        return cls(darkest, {key: np.mean(each, 0) for key, each in looks.items()})

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], path: Path) -> Self:
        try:
            backgrounds = {
                key: np.frombuffer(b64decode(text), np.int8).reshape(HEIGHT, WIDTH, 2) / np.float32(STEPS)
                for key, text in stored.get("backgrounds", {}).items()
            }
            return cls(float(stored.get("darkest", DARKEST)), backgrounds)
        except AttributeError, TypeError, ValueError:
            raise InputError(f"{path} does not describe its cameras' views. Copy it again.") from None

    def to_stored(self) -> dict[str, Any]:
        """Plain data, for `model.pth` and for JSON."""
        steps = {key: (STEPS * each).round().astype(np.int8) for key, each in self.backgrounds.items()}
        texts = {key: b64encode(each.tobytes()).decode() for key, each in steps.items()}
        return {"darkest": self.darkest, "backgrounds": texts}
