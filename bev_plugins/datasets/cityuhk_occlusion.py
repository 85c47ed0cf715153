"""CityUHK-X-BEV's `annotations.csv`, the only place that says whose feet the annotators had to guess."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..tables import read_table, to_numbers

REDUCTION = 4  # from the original photos to the scene files' images
IS_OCCLUDED = {"valid": False, "estimation": True}


class OcclusionTable:
    """Finds an image's rows by where its people stand, since scene files keep no photo names."""

    def __init__(self, path: Path) -> None:
        photos: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)
        table = read_table(path, names := ("source", "feet", "type"))
        for index, (source, feet, kind) in enumerate(zip(*map(table.text, names), strict=True)):
            place = table.place(index)
            pair = re.fullmatch(r"\(([^,]+),([^,]+)\)", feet)
            if not pair:
                raise InputError(f"{place}: the feet are '{feet[:40]}'. Write \"(row, column)\", in quotes.")
            if kind.lower() not in IS_OCCLUDED:
                raise InputError(f"{place}: the type is '{kind[:40]}'. Make it Valid or Estimation.")
            row, column = to_numbers(place, pair.groups())
            photos[source].append((column / REDUCTION, row / REDUCTION, IS_OCCLUDED[kind.lower()]))
        self._flags = {b"": np.empty(0, bool)}
        for rows in map(np.array, photos.values()):
            key, order = _sorted_feet(rows[:, :2])
            self._flags[key] = rows[order, 2].astype(bool)

    def find(self, feet: np.ndarray) -> np.ndarray | None:
        """(N,) whether each of an image's (N, 2) feet is occluded; None if no photo has just those feet."""
        key, order = _sorted_feet(feet)
        return self._flags[key][order.argsort()] if key in self._flags else None


def _sorted_feet(feet: np.ndarray) -> tuple[bytes, np.ndarray]:
    """A key that no order of rows changes, and the (N,) order behind it."""
    pixels = np.rint(feet * REDUCTION).astype(np.int64)
    order = np.lexsort(pixels.T)
    return pixels[order].tobytes(), order
