"""Wildtrack's label files, which MultiviewX and Terrace share."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import read_text


@dataclass(frozen=True)
class PositionCode:
    """What `positionID` counts: rows of `shape[1]` points along x, `step` metres apart, from `origin`."""

    origin: tuple[float, float]
    step: float
    shape: tuple[int, int]

    def to_metres(self, codes: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(codes, self.shape[1])
        return np.column_stack([columns, rows]) * self.step + self.origin


def read_people(path: Path, code: PositionCode, num_cameras: int) -> dict[str, np.ndarray]:
    """`positions` (N, 2), `ids` (N,) and `boxes` (N, V, 4) of the people whom some camera sees."""
    try:
        people = json.loads(read_text(path))
        if not isinstance(people, list):
            raise TypeError("not a list of people")
        ids = np.array([int(person["personID"]) for person in people], dtype=np.int64)
        codes = np.array([int(person["positionID"]) for person in people], dtype=np.int64)
        boxes = np.full((len(people), num_cameras, 4), np.nan)
        for row, person in zip(boxes, people, strict=True):
            for view in person["views"]:
                if not 0 <= int(view["viewNum"]) < num_cameras:
                    raise ValueError(f"viewNum {view['viewNum']} with {num_cameras} cameras")
                row[int(view["viewNum"])] = view["xmin"], view["ymin"], view["xmax"], view["ymax"]
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is cut short or not JSON (line {error.lineno}). Copy it again.") from None
    except KeyError as error:
        raise InputError(f"{path}: a person has no {error}. Add it.") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} does not fit this dataset ({error}). Check --data-root.") from None
    outside = codes[(codes < 0) | (codes >= code.shape[0] * code.shape[1])]
    if len(outside):
        raise InputError(f"{path}: positionID {outside[0]} is off this dataset's grid. Check --data-root.")
    boxes[(boxes == -1).all(-1)] = np.nan  # a single -1 is a real coordinate
    seen = np.isfinite(boxes).all(-1).any(-1)
    return {"positions": code.to_metres(codes[seen]), "ids": ids[seen], "boxes": boxes[seen]}
